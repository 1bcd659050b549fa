#include "serve/recorder.hpp"

#include "os/atomic_file.hpp"
#include "serve/credentials.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace ra::serve {
namespace {

namespace fs = std::filesystem;

// A shorter credential is a dummy such as "ollama", which the traffic may well have as a word.
constexpr std::size_t shortest_key = 16;

// Any other header could hold a key.
std::string message_text(std::string_view first_line, const net::Headers& headers,
                         std::string_view body) {
    std::string text = std::string(first_line) + "\n";
    for (const std::string_view name : {"Content-Type", "Retry-After"}) {
        if (const std::string_view value = headers.value_of(name); !value.empty()) {
            text += fmt::format("{}: {}\n", name, value);
        }
    }
    return text.append(fmt::format("Content-Length: {}\n\n", body.size())).append(body);
}

} // namespace

Recorder::Recorder(std::string folder, const Log& log) : folder_(std::move(folder)), log_(log) {
    std::error_code error;
    fs::create_directories(folder_, error);
    for (fs::directory_iterator entry = error ? fs::directory_iterator()
                                              : fs::directory_iterator(folder_, error);
         !error && entry != fs::directory_iterator(); entry.increment(error)) {
        if (entry->path().extension() == ".http") {
            last_number_ = std::max(last_number_.load(),
                                    parse_count(entry->path().stem().native()).value_or(0));
        }
    }
    if (error) {
        throw os::Error(folder_, "record there", error.value());
    }
}

void Recorder::save(std::string& path, std::string_view text) {
    const auto next_path = [&] {
        return (fs::path(folder_) / fmt::format("{:04}.http", ++last_number_)).string();
    };
    try {
        const std::string first = path.empty() ? next_path() : path;
        os::AtomicFile file(first, path.empty() ? std::nullopt : os::status_of(path), nullptr);
        file.write(text);
        if (!path.empty()) {
            file.commit();
            return;
        }
        std::string name = first;
        while (!file.commit_if_free(name)) { // Another process may record into the same folder.
            name = next_path();
        }
        path = name;
    } catch (const os::Error& error) {
        failed_ = true;
        log_(std::string("an exchange was not recorded: ") + error.what(), true);
    }
}

Recording::Recording(Recorder& recorder, const net::RequestHead& request, std::string_view body)
    : recorder_(&recorder), credentials_(credentials_of(request)),
      request_(message_text(fmt::format("{} {} HTTP/1.1", request.method, request.path()),
                            request.headers, body)) {}

void Recording::save_if(bool is_due, const net::ResponseHead& head) {
    if (!is_due || head.status == 0 ||
        std::exchange(saved_size_, response_.size()) == response_.size()) {
        return;
    }
    std::string text = request_ + "\n" +
                       message_text(trim(fmt::format("HTTP/1.1 {} {}", head.status, head.reason)),
                                    head.headers, response_);
    // Some servers quote a wrong key in their error.
    for (const std::string_view credential : credentials_) {
        const std::string_view key = credential.substr(credential.rfind(' ') + 1);
        for (std::size_t at = 0;
             key.size() >= shortest_key && (at = text.find(key, at)) != std::string::npos;
             at += key.size()) {
            text.replace(at, key.size(), key.size(), '*');
        }
    }
    recorder_->save(path_, text);
}

} // namespace ra::serve
