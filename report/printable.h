#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/units.h"

// Words and layout that every report shares.
namespace sverify {

// One line of valid UTF-8 that cannot steer a terminal or break XML: control characters are spelt
// out ("\x1b"), and invalid bytes become U+FFFD.
std::string printable(std::string_view text);

// The rest take printable text. Widths count code points.
std::size_t width_of(std::string_view text);
std::string pad(std::string_view text, std::size_t width);
std::string pad_left(std::string_view text, std::size_t width);
// Cut to the width, with "..." at the end.
std::string shorten(std::string_view text, std::size_t width);
// Breaks at spaces; a word longer than the width keeps a line to itself. Gives at least one line.
std::vector<std::string> wrap(std::string_view text, std::size_t width);

std::string join(const std::vector<std::string>& items, std::string_view separator);
// "a, b and c", or "a, b and 4 more" past `most`
std::string listed(const std::vector<std::string>& items, std::size_t most = 1000);
// "1 node", "2 nodes"
std::string plural(Count count, std::string_view noun);
// "1:30", "2d 04:00"; with seconds, "0:01:30"
std::string clock_time(Seconds time, bool seconds = false);
// Quoted only if a shell would need it.
std::string shell_word(const std::string& word);

enum class Ink { Bold, Dim, Red, Green, Yellow, Blue, Cyan };

struct Style {
  bool colour = false;

  std::string paint(Ink ink, const std::string& text) const;
};

}  // namespace sverify
