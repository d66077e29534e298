// Prints a function's types in the spelling that recorder.rs describes.
#include <cstddef>
#include <cstdio>
#include <string>
#include <type_traits>

template <class T, class = void> struct is_complete : std::false_type {};
template <class T> struct is_complete<T, std::void_t<decltype(sizeof(T))>> : std::true_type {};

template <class Qualified> std::string spell() {
    using T = std::remove_cv_t<Qualified>;
    if constexpr (std::is_pointer_v<T>) return "*" + spell<std::remove_pointer_t<T>>();
    else if constexpr (std::is_void_v<T> || !is_complete<T>::value) return "void";
    else if constexpr (std::is_floating_point_v<T>) return "f" + std::to_string(8 * sizeof(T));
    else if constexpr (std::is_class_v<T>) return "c" + std::to_string(4 * sizeof(T));
    else return "i" + std::to_string(8 * sizeof(T));
}

template <class R, class... A> void describe(const char* name, R (*)(A...)) {
    std::printf("%s%s %s\n", name, (std::string() + ... + (" " + spell<A>())).c_str(), spell<R>().c_str());
}

template <class> struct Overload;
template <class... A> struct Overload<void(A...)> {
    template <class R> static auto pick(R (*)(A...)) -> R (*)(A...);
};
