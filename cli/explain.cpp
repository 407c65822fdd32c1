#include <fmt/core.h>

#include "cli/commands.h"
#include "formats/spelling.h"
#include "formats/strings.h"
#include "report/glossary.h"

namespace sverify {
namespace {

// squeue prints a reason in brackets, sometimes with more after a comma, and scontrol after
// "Reason="; our reports print an id in square brackets.
std::string bare(std::string_view id) {
  id = trim(id);
  if (id.starts_with("Reason=")) id.remove_prefix(id.find('=') + 1);
  if (id.starts_with('(') || id.starts_with('[')) id.remove_prefix(1);
  if (id.ends_with(')') || id.ends_with(']')) id.remove_suffix(1);
  return std::string(id.substr(0, id.find(',')));
}

[[noreturn]] void refuse(const std::string& id) {
  std::vector<std::string> known;
  for (const Entry& entry : glossary())
    known.insert(known.end(), entry.ids.begin(), entry.ids.end());
  std::erase_if(known, [](const std::string& each) { return each.find('*') != std::string::npos; });
  const std::string nearest = nearest_spelling(id, known);
  throw InputError("", 0, fmt::format("'{}' is not a property, cause, rule or pending reason", id),
                   nearest.empty() ? "`sverify explain` lists them"
                                   : fmt::format("did you mean `{}`?", nearest));
}

int run(const Arguments& arguments) {
  const Style style{wants_colour(arguments)};
  if (arguments.operands.empty()) {
    emit(glossary_index(style), arguments);
    return kPassed;
  }
  const std::string id = bare(join(arguments.operands, " "));
  const Entry* entry = entry_for(id);
  if (entry == nullptr) refuse(id);
  emit(entry_text(*entry, id, style), arguments);
  return kPassed;
}

}  // namespace

Subcommand explain_command() {
  return {.name = "explain",
          .operands = "[ID]",
          .summary = "explain a finding, a property, a cause, a rule or a pending reason",
          .max_operands = 32,  // some of squeue's reasons are sentences
          .run = run,
          .formats = {},
          .details = "Without ID, lists what can be explained. Letter case does not matter.",
          .examples = {"explain starvation-group-limit-ga", "explain AssocGrpNodeLimit",
                       "explain BF-7"},
          .reads_site = false};
}

}  // namespace sverify
