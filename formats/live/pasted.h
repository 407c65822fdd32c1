#pragma once

#include <string>

namespace sverify::live {

// Undoes what mail, chat, a web page, a terminal or grep did to `scontrol show` output. Text that
// shows no sign of them stays as it is.
void restore_pasted(std::string& text);

}  // namespace sverify::live
