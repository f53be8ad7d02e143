// OpenCV's sizes, points, rectangles and short vectors as plain data.
#pragma once

#include <stepbind/types/schema_of.hpp>

#include <opencv2/core/types.hpp>

namespace stepbind::detail {

template <class T>
struct listed_fields<cv::Size_<T>> {
    static constexpr std::array<std::string_view, 2> names{"width", "height"};
    static constexpr auto pointers =
        hana::make_basic_tuple(&cv::Size_<T>::width, &cv::Size_<T>::height);
};

template <class T>
struct listed_fields<cv::Point_<T>> {
    static constexpr std::array<std::string_view, 2> names{"x", "y"};
    static constexpr auto pointers = hana::make_basic_tuple(&cv::Point_<T>::x, &cv::Point_<T>::y);
};

template <class T>
struct listed_fields<cv::Point3_<T>> {
    static constexpr std::array<std::string_view, 3> names{"x", "y", "z"};
    static constexpr auto pointers =
        hana::make_basic_tuple(&cv::Point3_<T>::x, &cv::Point3_<T>::y, &cv::Point3_<T>::z);
};

template <class T>
struct listed_fields<cv::Rect_<T>> {
    static constexpr std::array<std::string_view, 4> names{"x", "y", "width", "height"};
    static constexpr auto pointers = hana::make_basic_tuple(
        &cv::Rect_<T>::x, &cv::Rect_<T>::y, &cv::Rect_<T>::width, &cv::Rect_<T>::height);
};

template <class T, int Length>
struct schema_traits<cv::Vec<T, Length>> : fixed_list_traits<T, static_cast<std::size_t>(Length)> {
};

template <class T>
struct schema_traits<cv::Scalar_<T>> : fixed_list_traits<T, 4> {};

} // namespace stepbind::detail
