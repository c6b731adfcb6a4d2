#pragma once

// Turns any plain aggregate into a Packet and back, field by field. It is slow to compile, so few files include it.

#include "profiler/protocol/messages.hpp"

#include <boost/pfr/core.hpp>

namespace gputune {
namespace codec {

template <class T, template <class...> class Template>
constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class Encoder {
public:
    Packet packet;

    template <class T>
    void put(const T& value) {
        if constexpr (Number<T>) {
            packet.bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
        } else if constexpr (std::is_same_v<T, std::string>) {
            put(value.size());
            packet.bytes += value;
        } else if constexpr (std::is_same_v<T, Blob>) {
            put(static_cast<bool>(value));
            if (value) {
                packet.blobs.push_back(value);
            }
        } else if constexpr (is_a<T, std::optional>) {
            put(value.has_value());
            if (value) {
                put(*value);
            }
        } else if constexpr (is_a<T, std::variant>) {
            put(value.index());
            std::visit([&](const auto& held) { put(held); }, value);
        } else if constexpr (is_a<T, std::pair>) {
            put(value.first);
            put(value.second);
        } else if constexpr (requires { value.begin(); }) {
            put(value.size());
            for (const auto& item : value) {
                put(item);
            }
        } else {
            boost::pfr::for_each_field(value, [&](const auto& field) { put(field); });
        }
    }
};

/// A crashing kernel on the CPU device can scribble on a reply, so no length or index is trusted.
class Decoder {
public:
    explicit Decoder(const Packet& packet) : bytes_(packet.bytes), blobs_(packet.blobs) {}

    template <class T>
    T take() {
        T value{};
        get(value);
        return value;
    }

private:
    static void require(bool condition) {
        if (!condition) {
            throw SystemError("a message between gputune and its worker is damaged");
        }
    }

    std::string_view take_bytes(std::size_t count) {
        require(count <= bytes_.size());
        const std::string_view taken = bytes_.substr(0, count);
        bytes_.remove_prefix(count);
        return taken;
    }

    template <class Choice, std::size_t... Index>
    void get_alternative(Choice& value, std::index_sequence<Index...> /*all*/) {
        const auto index = take<std::size_t>();
        require(((index == Index && (get(value.template emplace<Index>()), true)) || ...));
    }

    template <class T>
    void get(T& value) {
        if constexpr (std::is_same_v<T, bool>) {
            value = take<std::uint8_t>() != 0;
        } else if constexpr (Number<T>) {
            take_bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = take_bytes(take<std::size_t>());
        } else if constexpr (std::is_same_v<T, Blob>) {
            if (take<bool>()) {
                require(!blobs_.empty());
                value = blobs_.front();
                blobs_ = blobs_.subspan(1);
            }
        } else if constexpr (is_a<T, std::optional>) {
            value.reset();
            if (take<bool>()) {
                value = take<typename T::value_type>();
            }
        } else if constexpr (is_a<T, std::variant>) {
            get_alternative(value, std::make_index_sequence<std::variant_size_v<T>>());
        } else if constexpr (is_a<T, std::map>) {
            value.clear();
            for (auto left = take<std::size_t>(); left > 0; --left) {
                get(value[take<typename T::key_type>()]);
            }
        } else if constexpr (is_a<T, std::vector>) {
            value.clear();
            for (auto left = take<std::size_t>(); left > 0; --left) {
                get(value.emplace_back());
            }
        } else if constexpr (requires { value.begin(); }) {
            require(take<std::size_t>() == value.size());
            for (auto& item : value) {
                get(item);
            }
        } else {
            boost::pfr::for_each_field(value, [&](auto& field) { get(field); });
        }
    }

    std::string_view bytes_;
    std::span<const Blob> blobs_;
};

} // namespace codec

template <class T>
Packet encode_value(const T& value) {
    codec::Encoder encoder;
    encoder.put(value);
    return std::move(encoder.packet);
}

/// Throws SystemError for a packet that is damaged.
template <class T>
T decode_value(const Packet& packet) {
    return codec::Decoder(packet).take<T>();
}

} // namespace gputune
