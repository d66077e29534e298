
// Guards around the vendors' LAPACK. These follow map.cu, and take its arguments.

#if IS_SCALAR
// `z` is only read. `x` is a flag for each matrix, to which all threads write the same value.
KERNEL(map_find_nan, Map) {
    EACH_ELEMENT {
        T value = at<T>(a.z, i, j, k);
        Part re = real_part(value), im = imaginary_part(value);
        if (re != re || im != im) at<i32>(a.x, i, j, k) = 1;
    }
}

KERNEL(map_fill_flagged, Map) {
    EACH_ELEMENT if (at<i32>(a.x, i, j, k)) at<T>(a.z, i, j, k) = a.alpha;
}

// Clears what is smaller than `shift` in a triangle, but not on its diagonal.
KERNEL(map_flush, Map) {
    EACH_ELEMENT {
        if (a.triangle * ((i64)i - (i64)j) >= 0) continue;
        T& value = at<T>(a.z, i, j, k);
        if (fabs(real_part(value)) < a.shift && fabs(imaginary_part(value)) < a.shift) value = T{};
    }
}

// A number between -1 and 1 that looks random, and depends only on the place.
INLINE Part noise_at(u64 i, u64 j) {
    constexpr u64 MIXER = 0x9e3779b97f4a7c15;
    u64 bits = (i << 32 | j) * MIXER;
    return (Part)(i32)((bits ^ bits >> 32) * MIXER >> 32) / 2147483648.0f;
}

// Flags each matrix whose triangle is not tridiagonal, as `map_find_nan` does.
KERNEL(map_find_wide, Map) {
    EACH_ELEMENT if (a.triangle * ((i64)i - (i64)j) < -1 && !is_zero(at<T>(a.z, i, j, k))) at<i32>(a.x, i, j, k) = 1;
}

// Changes a triangle, but not its diagonal, by fractions of at most `alpha`. What is smaller than
// `shift` becomes noise of that size, and in a flagged matrix so do zeros.
KERNEL(map_dither, Map) {
    EACH_ELEMENT {
        if (a.triangle * ((i64)i - (i64)j) >= 0) continue;
        T& value = at<T>(a.z, i, j, k);
        if (is_zero(value) && !at<i32>(a.x, i, j, k)) continue;
        Part noise = noise_at(i, j);
        bool is_small = fabs(real_part(value)) < a.shift && fabs(imaginary_part(value)) < a.shift;
        if (is_small) value = T{(Part)a.shift * (noise < 0 ? noise - 1 : noise + 1)};
        else value = value + scaled(value, real_part(a.alpha) * noise);
    }
}

// `z` is the first of each matrix's `shift` eigenvalues, and `x` the start of its dense vectors,
// which have `alpha` rows.
KERNEL(map_sort_pairs, Map) {
    EACH_ELEMENT {
        Part* w = &at<Part>(a.z, i, j, k);
        T* vectors = &at<T>(a.x, i, j, k);
        const u64 n = a.shift, rows = real_part(a.alpha);
        for (u64 next = 1; next < n; next++) {
            for (u64 p = next; p > 0 && w[p] < w[p - 1]; p--) {
                exchange(w[p], w[p - 1]);
                for (u64 row = 0; row < rows; row++) exchange(vectors[p * rows + row], vectors[(p - 1) * rows + row]);
            }
        }
    }
}
#endif
