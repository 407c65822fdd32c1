#pragma once

#include <string>
#include <vector>

#include "formats/edit.h"
#include "formats/text_file.h"
#include "model/release.h"

namespace sverify::conf {

// Changes only the characters that the edit is about, in whichever of the files holds them.
// `main` names slurm.conf. Throws InputError for an edit that cannot be written.
void edit_conf(const Edit& edit, const std::string& main, Release release,
               std::vector<TextFile>& files);

// With the file's own line end.
void append_line(TextFile& file, const std::string& line);

}  // namespace sverify::conf
