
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
#endif
