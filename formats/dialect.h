#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/edit.h"
#include "formats/text_file.h"
#include "model/trace.h"

namespace sverify {

// A site's settings by kind and name: "node" and "n1". The cluster's own keys have neither.
using Records = std::map<std::pair<std::string, std::string>, std::map<std::string, std::string>>;

// How one scheduler's files are edited, written and compared.
struct Dialect {
  Command submit;
  EditedSite (*apply_edits)(const Site&, const std::vector<Edit>&);
  std::vector<Edit> (*parse_setting)(const Site&, const std::string&);
  // A file that the case has no need of is empty.
  std::vector<TextFile> (*case_files)(const Site&, const Trace&);
  Records (*records)(const Site&);
  // Of a record, or with no kind of one of the cluster's keys.
  Origin (*origin)(const Site&, const std::string& kind, const std::string& name);
};

const Dialect& dialect_of(const Site& site);

namespace slurm {
EditedSite edit_files(const Site& site, const std::vector<Edit>& edits);
std::vector<Edit> edits_for(const Site& site, const std::string& text);
std::vector<TextFile> files_of(const Site& site, const Trace& trace);
Records records_of(const Site& site);
Origin origin_of(const Site& site, const std::string& kind, const std::string& name);
}  // namespace slurm

namespace moab {
EditedSite edit_files(const Site& site, const std::vector<Edit>& edits);
std::vector<Edit> edits_for(const Site& site, const std::string& text);
std::vector<TextFile> files_of(const Site& site, const Trace& trace);
Records records_of(const Site& site);
Origin origin_of(const Site& site, const std::string& kind, const std::string& name);
}  // namespace moab

}  // namespace sverify
