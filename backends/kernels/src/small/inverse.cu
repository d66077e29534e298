// getri. A line is a column of the factors, and the line after them holds the pivots. What a thread
// keeps are columns of U⁻¹·L⁻¹, which it finds by substitution without any exchange.

struct Inversion {
    Stack a, pivots;
    u32 total, tile;
};

BLOCK_KERNEL(small_getri, Inversion) {
    Tile tile(a.total, a.tile);
    Lane lane;
    fetch<T>(a.a, tile);
    fetch<i32>(a.pivots, tile);
    await_fetches();
    UNROLL for (u32 r = 0; r < ROWS; r++)
        if (lane.has(r)) {
            T& pivot = lane.lines[lane.row(r)].at[lane.row(r)];
            Part scale = normalizer(pivot);
            pivot = scaled(reciprocal(scaled(pivot, scale)), scale);
        }
    sync_lanes();

    T own[ROWS][N];
    i32 place[ROWS];
    UNROLL for (u32 r = 0; r < ROWS; r++) {
        place[r] = lane.row(r);
        UNROLL for (i32 i = 0; i < N; i++) own[r][i] = from_real(i == place[r]);
    }
    UNROLL for (i32 k = 0; k < N; k++)
        UNROLL for (i32 i = k + 1; i < N; i++) {
            T factor = negated(lane.lines[k].at[i]);
            // The later columns are still zero in this row.
            UNROLL for (i32 r = 0; r <= k / LANES; r++) own[r][i] = fused(factor, own[r][k], own[r][i]);
        }
    UNROLL for (i32 k = N - 1; k >= 0; k--) {
        const Line& column = lane.lines[k];
        i32 partner = ((const i32*)&lane.lines[N])[k] - 1;
        UNROLL for (u32 r = 0; r < ROWS; r++) {
            own[r][k] = own[r][k] * column.at[k];
            place[r] = place[r] == k ? partner : place[r] == partner ? k : place[r];
        }
        UNROLL for (i32 i = 0; i < k; i++) {
            T factor = negated(column.at[i]);
            UNROLL for (u32 r = 0; r < ROWS; r++) own[r][i] = fused(factor, own[r][k], own[r][i]);
        }
    }
    sync_lanes();
    UNROLL for (u32 r = 0; r < ROWS; r++)
        if (lane.has(r) && lane.matrix < tile.count)
            UNROLL for (i32 i = 0; i < N; i++) lane.lines[place[r]].at[i] = own[r][i];
    write_back(a.a, tile);
}
