
// Around LAPACK's routines. These follow map.cu, and take its arguments.

#if IS_SCALAR
// `x` holds the largest part of each matrix, and `shift` is the band.
INLINE void balance(const Map& a, int direction) {
    EACH_ELEMENT {
        if (a.triangle * ((i64)i - (i64)j) > 0) continue;
        Double largest = at<Double>(a.x, i, j, k);
        int exponent = (int)(bits_as<u64>(largest) >> 52) - 1023;
        bool is_balanced = largest == 0 || (-a.shift <= exponent && exponent <= a.shift);
        bool is_real = a.real_diagonal && i == j;
        if (is_balanced && !is_real) continue;
        exponent = is_balanced ? 0 : exponent < -BALANCING_LIMIT ? -BALANCING_LIMIT : exponent > BALANCING_LIMIT ? BALANCING_LIMIT : exponent;
        T& value = at<T>(a.z, i, j, k);
        Double factor = largest == largest ? bits_as<Double>(u64(1023 + direction * exponent) << 52) : largest;
        value = factor != factor && direction < 0 ? T{} : scaled(is_real ? real_only(value) : value, factor);
    }
}

KERNEL(map_balance, Map) { balance(a, -1); }
KERNEL(map_unbalance, Map) { balance(a, 1); }

// `y` holds the shifts.
KERNEL(map_logb, Map) {
    EACH_ELEMENT {
        int exponent = exponent_of(at<T>(a.x, i, j, k));
        at<float>(a.z, i, j, k) = exponent == NO_EXPONENT ? bits_as<float>(0xff800000u) : (float)(exponent + at<i32>(a.y, i, j, k));
    }
}

// `x` and `y` hold the exponents of the rows and of the columns.
KERNEL(map_ldexp, Map) {
    EACH_ELEMENT {
        if (a.triangle * ((i64)i - (i64)j) > 0) continue;
        T& value = at<T>(a.z, i, j, k);
        value = shifted(value, at<i32>(a.x, i, j, k) + at<i32>(a.y, i, j, k));
    }
}

// `z` is each matrix's `info`, `x` and `y` are the first two elements of its diagonal, and `shift`
// is the length of that.
KERNEL(map_vet_cholesky, Map) {
    EACH_ELEMENT {
        i32& info = at<i32>(a.z, i, j, k);
        const T* pivot = &at<T>(a.x, i, j, k);
        i64 step = &at<T>(a.y, i, j, k) - pivot;
        for (i32 number = 1; number <= a.shift && number != info; number++, pivot += step) {
            if (real_part(*pivot) - real_part(*pivot) != 0) {
                info = number;
                break;
            }
        }
    }
}
#endif

#ifdef IS_I32
// `alpha` is the number of rows, and `beta` that of one matrix's pivots.
KERNEL(map_vet_pivots, Map) {
    EACH_ELEMENT {
        i32 &pivot = at<i32>(a.z, i, j, k), own = i % a.beta + 1;
        if (pivot < own || pivot > a.alpha) pivot = own;
    }
}
#endif
