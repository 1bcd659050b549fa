#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <type_traits>
#include <utility>

namespace ra {

// Bytes that may be read, but mean nothing, after any text that is searched or parsed.
inline constexpr std::size_t padding = 64;

// A growing array of plain values, followed by `padding` bytes. Unlike std::vector it leaves new
// room untouched and grows by realloc, so a large one is never resident twice.
template <class T> class Array {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    Array() = default;
    Array(const Array&) = delete;
    Array& operator=(const Array&) = delete;
    Array(Array&& other) noexcept { *this = std::move(other); }
    Array& operator=(Array&& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
        return *this;
    }
    ~Array() { std::free(data_); }

    T* begin() { return data_; }
    T* end() { return data_ + size_; }
    const T* begin() const { return data_; }
    const T* end() const { return data_ + size_; }
    T& operator[](std::size_t index) { return data_[index]; }
    const T& operator[](std::size_t index) const { return data_[index]; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    // Makes room for `count` values at end(). They count once resize() says so.
    T* prepare(std::size_t count) {
        if (count >= capacity_ - size_) [[unlikely]] {
            grow(size_ + count + 1);
        }
        return end();
    }
    void resize(std::size_t size) { size_ = size; }
    void clear() { size_ = 0; }
    void push_back(const T& value) {
        *prepare(1) = value;
        ++size_;
    }

private:
    [[gnu::noinline]] void grow(std::size_t wanted) {
        const std::size_t capacity = std::max(wanted, 2 * capacity_);
        void* data = std::realloc(data_, capacity * sizeof(T) + padding);
        if (data == nullptr) {
            throw std::bad_alloc();
        }
        data_ = static_cast<T*>(data);
        capacity_ = capacity;
    }

    T* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

} // namespace ra
