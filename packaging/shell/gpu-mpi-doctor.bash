# shellcheck shell=bash
_gpu_mpi_doctor() {
  local command=check words=
  [[ " check env run triage bench tune explain survey show diff " != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
  ((COMP_CWORD > 1)) || words="check env run triage bench tune explain survey show diff"
  [[ "$command $COMP_CWORD" != "explain 2" ]] || words=$("$1" explain | awk '/^  [a-z]/ { print $1 }')
  case "$command $3" in
    "check --depth") words="files query live" ;;
    "check --device") words="auto real emulated" ;;
    "check --backend") words="cuda rocm level-zero" ;;
    "check --accept") words="files query emulated device" ;;
    "check --format") words="text json junit markdown html github" ;;
    "check --color") words="auto always never" ;;
    "env --depth") words="files query live" ;;
    "env --device") words="auto real emulated" ;;
    "env --backend") words="cuda rocm level-zero" ;;
    "env --accept") words="files query emulated device" ;;
    "env --shell") words="sh csh fish lua tcl" ;;
    "env --color") words="auto always never" ;;
    "run --device") words="auto real emulated" ;;
    "run --format") words="text json junit markdown html github" ;;
    "run --color") words="auto always never" ;;
    "triage --format") words="text json junit markdown html github" ;;
    "triage --color") words="auto always never" ;;
    "triage --depth") words="files query live" ;;
    "triage --device") words="auto real emulated" ;;
    "triage --backend") words="cuda rocm level-zero" ;;
    "bench --depth") words="files query live" ;;
    "bench --device") words="auto real emulated" ;;
    "bench --backend") words="cuda rocm level-zero" ;;
    "bench --accept") words="files query emulated device" ;;
    "bench --format") words="text json junit markdown html github" ;;
    "bench --color") words="auto always never" ;;
    "tune --depth") words="files query live" ;;
    "tune --device") words="auto real emulated" ;;
    "tune --backend") words="cuda rocm level-zero" ;;
    "tune --shell") words="sh csh fish lua tcl" ;;
    "tune --format") words="text json junit markdown html github" ;;
    "tune --color") words="auto always never" ;;
    "explain --color") words="auto always never" ;;
    "survey --depth") words="files query live" ;;
    "survey --device") words="auto real emulated" ;;
    "survey --backend") words="cuda rocm level-zero" ;;
    "survey --accept") words="files query emulated device" ;;
    "survey --format") words="text json junit markdown html github" ;;
    "survey --color") words="auto always never" ;;
    "show --accept") words="files query emulated device" ;;
    "show --format") words="text json junit markdown html github" ;;
    "show --color") words="auto always never" ;;
    "diff --format") words="text json junit markdown html github" ;;
    "diff --color") words="auto always never" ;;
  esac
  [[ $2 != -* ]] || case $command in
    check) words="-h --help --version --mpi --depth --device --backend --timeout --launcher --ranks --nodes --sysroot --no-fix --require --accept --fail-on --format --output --redact -v --verbose --color" ;;
    env) words="-h --help --version --mpi --depth --device --backend --timeout --launcher --ranks --nodes --sysroot --no-fix --require --accept --shell --color" ;;
    run) words="-h --help --version --mpi --launcher --ranks --nodes --device --no-race-check --fail-on --format --output --redact -v --verbose --color" ;;
    triage) words="-h --help --version --report --signatures --format --output -v --verbose --color --program --mpi --depth --device --backend --timeout --launcher --ranks --nodes --sysroot --no-fix" ;;
    bench) words="-h --help --version --mpi --depth --device --backend --timeout --launcher --ranks --nodes --sysroot --no-fix --require --accept --fail-on --format --output --redact -v --verbose --color" ;;
    tune) words="-h --help --version --mpi --depth --device --backend --timeout --launcher --ranks --nodes --sysroot --no-fix --budget --shell --format --output --redact -v --verbose --color" ;;
    explain) words="-h --help --version --signatures --color" ;;
    survey) words="-h --help --version --depth --device --backend --timeout --require --accept --format --output --redact -v --verbose --color" ;;
    show) words="-h --help --version --judge-again --require --accept --fail-on --format --output --redact -v --verbose --color" ;;
    diff) words="-h --help --version --judge-again --format --output --redact -v --verbose --color" ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _gpu_mpi_doctor gpu-mpi-doctor
