#pragma once

#include <vector>

#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// Adds each setting in force that can change who starts when and has no field in the model.
void list_not_modelled(const std::vector<Statement>& statements, Site& site);

}  // namespace sverify::conf
