// geqrf and ungqr.

struct Reflectors {
    Stack a, tau;
    Teams teams;
};

BLOCK_KERNEL(small_geqrf, Reflectors) {
    Team team(a.teams);
    fetch<T>(a.a, team.tile);
    await_fetches();
    _Pragma("unroll 1") for (i32 k = 0; k < (i32)a.tau.rows; k++)
        reduce_column(team, matrices_of(a.a).from(k, k), a.a.rows - k, a.a.cols - k, lists_of(a.tau), k);
    write_back(a.a, team.tile);
    write_back(a.tau, team.tile);
}

BLOCK_KERNEL(small_ungqr, Reflectors) {
    Team team(a.teams);
    fetch<T>(a.a, team.tile);
    fetch<T>(a.tau, team.tile);
    await_fetches();
    multiply_reflectors(team, matrices_of(a.a), a.a.rows, a.a.cols, lists_of(a.tau), a.tau.rows);
    write_back(a.a, team.tile);
}
