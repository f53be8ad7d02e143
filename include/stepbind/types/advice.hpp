// The shortest way to describe a type that stepbind cannot look inside.
#pragma once

#include <stepbind/types/aggregates.hpp>
#include <stepbind/types/own_json.hpp>
#include <stepbind/types/spelling.hpp>

namespace stepbind::detail {

template <class T>
constexpr std::string_view advice_for() {
    constexpr std::string_view name = qualified_name<T>;
    if constexpr (std::is_pointer_v<T>)
        return "use a value or a smart pointer, or specialise sb::codec for it";
    else if constexpr (name == "cv::MatExpr")
        return "declare the result a cv::Mat";
    else if constexpr (name == "cv::Mat" || name.starts_with("cv::Mat_") ||
                       name.starts_with("cv::Size") || name.starts_with("cv::Point") ||
                       name.starts_with("cv::Rect") || name.starts_with("cv::Scalar") ||
                       name.starts_with("cv::_"))
        return "include <stepbind/opencv.hpp>, or specialise sb::codec for it";
    else if constexpr (name.starts_with("Eigen::Matrix"))
        return "include <stepbind/eigen.hpp>, or specialise sb::codec for it";
    else if constexpr (!std::is_class_v<T> || name.starts_with("std::"))
        return "specialise sb::codec for it, or add one with .via or .with";
    else if constexpr (has_own_json<T>)
        return "include <nlohmann/json.hpp>, and its to_json and from_json will serve";
    else if constexpr (!std::is_aggregate_v<T>)
        return "give it a to_json and a from_json, list its members with BOOST_DESCRIBE_CLASS, or "
               "specialise sb::codec for it";
    else if constexpr (requires { T{any_base_of<T>()}; })
        return "list its bases and fields, and those of each base, with BOOST_DESCRIBE_STRUCT";
    else
        return "it has a bit-field, a reference, a union or too many fields, so give it a to_json "
               "and a from_json, or specialise sb::codec for it";
}

} // namespace stepbind::detail
