#pragma once

#include "net/http.hpp"
#include "serve/options.hpp"

#include <atomic>

namespace ra::serve {

// The folder of --record. Any thread may use it.
class Recorder {
public:
    // Throws os::Error.
    Recorder(std::string folder, const Log& log);

    // Writes a file whole or not at all. An empty `path` is given the next free name.
    void save(std::string& path, std::string_view text);
    bool has_failed() const { return failed_; }

private:
    std::string folder_;
    const Log& log_;
    std::atomic<std::uint64_t> last_number_ = 0;
    std::atomic<bool> failed_ = false;
};

// One exchange, as the client and the upstream sent it.
class Recording {
public:
    Recording(Recorder& recorder, const net::RequestHead& request, std::string_view body);

    // Forgets the response of an earlier try.
    void restart() { response_.clear(); }
    void append(std::string_view bytes) { response_ += bytes; }
    // Writes the file, unless that has all of the response already.
    void save_if(bool is_due, const net::ResponseHead& head);

private:
    Recorder* recorder_;
    std::vector<std::string_view> credentials_;
    std::string request_;
    std::string response_;
    std::string path_;
    std::optional<std::size_t> saved_size_;
};

} // namespace ra::serve
