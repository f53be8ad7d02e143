#include "../support/checks.hpp"

TEST_CASE("a tensor is indexed by coordinates and copied deeply") {
    sb::tensor<int> grid({2, 3}, {0, 1, 2, 3, 4, 5});
    const sb::tensor<int> copy = grid;
    grid(1, 0) = 9;
    CHECK(grid.values()[3] == 9);
    CHECK(copy.at(1, 0) == 3);
    CHECK_FAILS("(0, 3) is outside a tensor of shape (2, 3)", copy.at(0, 3));
    CHECK_FAILS("do not fill", sb::tensor<int>({2}, {1}));
    CHECK(sb::tensor<double>(std::vector<std::size_t>())() == 0);
}

TEST_CASE("parts in memory know their places and the shape of their whole") {
    sb::partitioned<sb::tensor<int>> grid;
    grid.add({1}, sb::tensor<int>({1, 2}, {5, 6}));
    CHECK_FAILS("part (0, 0) is missing", grid.shape());
    grid.add({0}, sb::tensor<int>({2, 2}));
    CHECK(grid.shape() == std::vector<std::size_t>{3, 2});
    CHECK(grid.load(0)(0, 1) == 6);
}
