#include "net/libcurl.hpp"

#include "os/descriptor.hpp"

#include <dlfcn.h>

namespace ra::net {
namespace {

#ifdef __APPLE__
constexpr const char* library_name = "libcurl.4.dylib";
#else
constexpr const char* library_name = "libcurl.so.4";
#endif

void* loaded(void* pointer) {
    return pointer != nullptr
               ? pointer
               : throw os::Error(std::string("--upstream needs libcurl 7.66 or later: ") +
                                 dlerror());
}

} // namespace

const Libcurl& libcurl() {
    static const Libcurl functions = [] {
        void* const library = loaded(dlopen(library_name, RTLD_NOW | RTLD_LOCAL));
        Libcurl found;
#define RA_LOAD(name)                                                                              \
    found.name = reinterpret_cast<decltype(found.name)>(loaded(dlsym(library, "curl_" #name)));
        RA_CURL_FUNCTIONS(RA_LOAD)
#undef RA_LOAD
        found.global_init(CURL_GLOBAL_DEFAULT);
        return found;
    }();
    return functions;
}

} // namespace ra::net
