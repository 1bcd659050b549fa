#pragma once

#include <curl/curl.h>

namespace ra::net {

// clang-format off
#define RA_CURL_FUNCTIONS(EACH) \
    EACH(global_init) EACH(free) EACH(slist_append) EACH(slist_free_all) \
    EACH(easy_init) EACH(easy_setopt) EACH(easy_pause) EACH(easy_strerror) \
    EACH(easy_cleanup) EACH(multi_init) EACH(multi_add_handle) EACH(multi_remove_handle) \
    EACH(multi_perform) EACH(multi_poll) EACH(multi_info_read) EACH(multi_cleanup) \
    EACH(url) EACH(url_set) EACH(url_get) EACH(url_cleanup)
// clang-format on

// The functions of libcurl, without their prefix.
struct Libcurl {
#define RA_DECLARE(name) decltype(&::curl_##name) name = nullptr; // NOLINT(*-macro-parentheses)
    RA_CURL_FUNCTIONS(RA_DECLARE)
#undef RA_DECLARE
};

// Loads the library at the first call, or throws os::Error. If it were linked, the filter would
// take five times as long to start.
const Libcurl& libcurl();

} // namespace ra::net
