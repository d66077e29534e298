// The kernel of one expression. The host defines its INPUTS and NUMBERS, EACH_INPUT with their types, its STEPS
// from `x0`, `x1`, … and `NUMBER` to `result`, and perhaps the RULES of a reduction.

// An input with no origin stands for its constant.
struct Input {
    Slot constant;
    Operand operand;
};

struct Expression {
    Tiling tiling;
#ifdef RULES
    Pass pass;
#else
    Operand z;
#endif
    Input inputs[INPUTS];
    // One more, because an array may not be empty.
    Slot numbers[NUMBERS + 1];
};

namespace elements {

#define PARAMETER(n, E) , E x##n
#define CONJUGATE(n, E) if (a.inputs[n].operand.conj) x##n = Conj(x##n);
#define NUMBER(n, E) a.numbers[n].as<E>()

INLINE T compute(const Expression& a EACH_INPUT(PARAMETER)) {
    EACH_INPUT(CONJUGATE)
    STEPS
    return bits_as<T>(result);
}

#ifdef RULES
template <class E> INLINE E read(const Input& input, const Strip& place) {
    return input.operand.origin ? *(const E*)place.in(input.operand) : input.constant.as<E>();
}

// The value that lies at an offset of a dense copy. Divisions in 32 bits are several times quicker.
INLINE T value_at(const Expression& a, u64 offset) {
    const u64 rows = a.tiling.shape[0], cols = a.tiling.shape[1];
    auto divided = [](u64 x, u64 y) { return (x | y) >> 32 ? x / y : (u64)((u32)x / (u32)y); };
    Strip place = {offset / sizeof(T), 0, 0, 1};
    if (cols > 1) place.j = divided(place.i, rows), place.i -= place.j * rows;
    if (a.tiling.shape[2] > 1) place.k = divided(place.j, cols), place.j -= place.k * cols;
#define READ(n, E) , read<E>(a.inputs[n], place)
    return compute(a EACH_INPUT(READ));
}
#else
template <class E> INLINE void fetch(E (&values)[STRIP], const Input& input, const Strip& strip) {
    if (input.operand.origin) load(values, input.operand, strip);
    else EACH_IN_STRIP(u) values[u] = input.constant.as<E>();
}

INLINE void evaluate_strip(const Expression& a, const Strip& strip) {
#define FETCH(n, E) E strip##n[STRIP]; fetch(strip##n, a.inputs[n], strip);
#define ELEMENT(n, E) , strip##n[u]
    EACH_INPUT(FETCH)
    store<T>(a.z, strip, [&](u32 u) { return compute(a EACH_INPUT(ELEMENT)); });
}
#endif

}

#ifdef RULES
BLOCK_KERNEL(evaluate, Expression) {
    reduce(a.pass, [&](i64 offset) { return elements::value_at(a, offset); }, FOLLOWING(false, RULES));
}
#else
KERNEL(evaluate, Expression) {
    each_strip(a.tiling, [&](const Strip& strip) { elements::evaluate_strip(a, strip); });
}
#endif
