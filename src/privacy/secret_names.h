// Which names announce a secret, and which words are one by their shape.
#pragma once

#include <string_view>

namespace gmd::inline privacy {

/// True for API_KEY, --password and authToken, and false for KEYMAP, BYPASS and AUTHOR.
bool is_secret_name(std::string_view name);

/// Those of them that are no ordinary word, so that even "name: value" in a sentence is a secret.
bool is_unmistakably_secret(std::string_view name);

/// A variable or option whose value is a command, such as "sshpass -p WORD ssh".
bool names_a_remote_shell(std::string_view name);

/// Such as ghp_... and AKIA...
bool has_shape_of_token(std::string_view word);

}  // namespace gmd::inline privacy
