#compdef gpu-mpi-doctor
local command=check
local -a names=(check env run triage bench tune explain survey show diff)
(( CURRENT == 2 )) && _describe command names && return
if (( CURRENT > 2 && ${names[(Ie)$words[2]]} )); then
  command=$words[2]
  shift words
  (( CURRENT-- ))
fi
case $command in
  check) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--mpi[A prefix, compiler wrapper, launcher or libmpi file]:PATH:_files' \
    '*--depth[How far to go]:WORD:(files query live)' \
    '*--device[The device to test on]:WORD:(auto real emulated)' \
    '*--backend[Diagnose this backend]:NAME:(cuda rocm level-zero)' \
    '*--timeout[The deadline of one launch]:SECONDS:_files' \
    '*--launcher[Your launch line]:LINE:_files' \
    '*--ranks[Ranks to start]:N:_files' \
    '*--nodes[Nodes to test]:N:_files' \
    '*--sysroot[Read another machines files under DIR]:DIR:_files' \
    '*--no-fix[Launch nothing to confirm a fix]' \
    '*--require[BACKENDWHAT,...]:GATE:_files' \
    '*--accept[The weakest evidence that meets a gate]:WORD:(files query emulated device)' \
    '*--fail-on[Exit 1 on this finding, or on any of this severity or worse]:ID:_files' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show every operation, library, setting and launch]' \
    '*--verbose[Show every operation, library, setting and launch]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  env) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--mpi[A prefix, compiler wrapper, launcher or libmpi file]:PATH:_files' \
    '*--depth[How far to go]:WORD:(files query live)' \
    '*--device[The device to test on]:WORD:(auto real emulated)' \
    '*--backend[Diagnose this backend]:NAME:(cuda rocm level-zero)' \
    '*--timeout[The deadline of one launch]:SECONDS:_files' \
    '*--launcher[Your launch line]:LINE:_files' \
    '*--ranks[Ranks to start]:N:_files' \
    '*--nodes[Nodes to test]:N:_files' \
    '*--sysroot[Read another machines files under DIR]:DIR:_files' \
    '*--no-fix[Launch nothing to confirm a fix]' \
    '*--require[BACKENDWHAT,...]:GATE:_files' \
    '*--accept[The weakest evidence that counts as proof]:WORD:(files query emulated device)' \
    '*--shell[The language of the lines]:WORD:(sh csh fish lua tcl)' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  run) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--mpi[A prefix, compiler wrapper, launcher or libmpi file]:PATH:_files' \
    '*--launcher[Your launch line]:LINE:_files' \
    '*--ranks[Ranks to start]:N:_files' \
    '*--nodes[Nodes to test]:N:_files' \
    '*--device[The device to run on]:WORD:(auto real emulated)' \
    '*--no-race-check[Never wait for the GPU, and find no races]' \
    '*--fail-on[Exit 1 on this finding, or on any of this severity or worse]:ID:_files' \
    '*--format[The format of the report]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show every call site, and what was added to the environment]' \
    '*--verbose[Show every call site, and what was added to the environment]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  triage) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--report[A saved diagnosis of the jobs MPI]:FILE:_files' \
    '*--signatures[A sites own signatures and pages]:DIR:_files' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*-v[Show every cause and line]' \
    '*--verbose[Show every cause and line]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*--program[An executable, a shared library, or a Python with mpi4py]:PATH:_files' \
    '*--mpi[A prefix, compiler wrapper, launcher or libmpi file]:PATH:_files' \
    '*--depth[How far to go]:WORD:(files query live)' \
    '*--device[The device to test on]:WORD:(auto real emulated)' \
    '*--backend[Diagnose this backend]:NAME:(cuda rocm level-zero)' \
    '*--timeout[The deadline of one launch]:SECONDS:_files' \
    '*--launcher[Your launch line]:LINE:_files' \
    '*--ranks[Ranks to start]:N:_files' \
    '*--nodes[Nodes to test]:N:_files' \
    '*--sysroot[Read another machines files under DIR]:DIR:_files' \
    '*--no-fix[Launch nothing to confirm a fix]' \
    '*:file:_files' ;;
  bench) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--mpi[A prefix, compiler wrapper, launcher or libmpi file]:PATH:_files' \
    '*--depth[How far to go]:WORD:(files query live)' \
    '*--device[The device to test on]:WORD:(auto real emulated)' \
    '*--backend[Diagnose this backend]:NAME:(cuda rocm level-zero)' \
    '*--timeout[The deadline of one launch]:SECONDS:_files' \
    '*--launcher[Your launch line]:LINE:_files' \
    '*--ranks[Ranks to start]:N:_files' \
    '*--nodes[Nodes to test]:N:_files' \
    '*--sysroot[Read another machines files under DIR]:DIR:_files' \
    '*--no-fix[Launch nothing to confirm a fix]' \
    '*--require[BACKENDWHAT,...]:GATE:_files' \
    '*--accept[The weakest evidence that meets a gate]:WORD:(files query emulated device)' \
    '*--fail-on[Exit 1 on this finding, or on any of this severity or worse]:ID:_files' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show every operation, library, setting and launch]' \
    '*--verbose[Show every operation, library, setting and launch]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  tune) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--mpi[A prefix, compiler wrapper, launcher or libmpi file]:PATH:_files' \
    '*--depth[How far to go]:WORD:(files query live)' \
    '*--device[The device to test on]:WORD:(auto real emulated)' \
    '*--backend[Diagnose this backend]:NAME:(cuda rocm level-zero)' \
    '*--timeout[The deadline of one launch]:SECONDS:_files' \
    '*--launcher[Your launch line]:LINE:_files' \
    '*--ranks[Ranks to start]:N:_files' \
    '*--nodes[Nodes to test]:N:_files' \
    '*--sysroot[Read another machines files under DIR]:DIR:_files' \
    '*--no-fix[Launch nothing to confirm a fix]' \
    '*--budget[Start no launch that would end after this]:SECONDS:_files' \
    '*--shell[The language of the lines]:WORD:(sh csh fish lua tcl)' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show every operation, library, setting and launch]' \
    '*--verbose[Show every operation, library, setting and launch]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  explain) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--signatures[A sites own signatures and pages]:DIR:_files' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  survey) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--depth[How far to go]:WORD:(files query live)' \
    '*--device[The device to test on]:WORD:(auto real emulated)' \
    '*--backend[Diagnose this backend]:NAME:(cuda rocm level-zero)' \
    '*--timeout[The deadline of one launch]:SECONDS:_files' \
    '*--require[BACKENDWHAT,...]:GATE:_files' \
    '*--accept[The weakest evidence that meets a gate]:WORD:(files query emulated device)' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show each installations library, and every backend]' \
    '*--verbose[Show each installations library, and every backend]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  show) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--judge-again[Apply this versions rules to the saved facts]' \
    '*--require[BACKENDWHAT,...]:GATE:_files' \
    '*--accept[The weakest evidence that meets a gate]:WORD:(files query emulated device)' \
    '*--fail-on[Exit 1 on this finding, or on any of this severity or worse]:ID:_files' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show every operation, library, setting and launch]' \
    '*--verbose[Show every operation, library, setting and launch]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
  diff) _arguments \
    '*-h[Print this help message and exit]' \
    '*--help[Print this help message and exit]' \
    '*--version[Display program version information and exit]' \
    '*--judge-again[Apply this versions rules to the saved facts]' \
    '*--format[The format of standard output]:WORD:(text json junit markdown html github)' \
    '*--output[Also write the report to FILE, in the format of its extension]:FILE:_files' \
    '*--redact[Replace user names, host names and home paths]' \
    '*-v[Show each transfer by itself]' \
    '*--verbose[Show each transfer by itself]' \
    '*--color[Colour in text]:WORD:(auto always never)' \
    '*:file:_files' ;;
esac
