#include "policies/products.h"

#include "policies/moab/properties.h"
#include "policies/promises.h"

namespace sverify {
namespace {

struct Catalogue {
  Properties (*built_in)();
  Properties (*promised)(const PolicyFile&, const Site&);
};

// By Product.
constexpr Catalogue kCatalogues[] = {{built_in_properties, promised_properties},
                                     {moab::built_in_properties, moab::promised_properties}};

}  // namespace

Properties properties_for(Product product) {
  return kCatalogues[static_cast<int>(product)].built_in();
}

Properties promises_for(const PolicyFile& policy, const Site& site) {
  return kCatalogues[static_cast<int>(site.product)].promised(policy, site);
}

}  // namespace sverify
