// A cv::Mat as an array, with the axes that Python's cv2 gives it: rows, columns, then channels.
#pragma once

#include <stepbind/step/sink.hpp>
#include <stepbind/step/source.hpp>

#include <opencv2/core.hpp>

namespace stepbind::detail {

/// By OpenCV's numbers for them, from CV_8U to CV_16F.
inline constexpr dtype opencv_depths[] = {{'u', 1}, {'i', 1}, {'u', 2}, {'i', 2},
                                          {'i', 4}, {'f', 4}, {'f', 8}, {'f', 2}};

inline dtype dtype_of_depth(int depth) {
    if (depth >= std::ssize(opencv_depths))
        fail({"the matrix has OpenCV's depth ", depth,
              ", and only those up to CV_16F are stored; convert it with convertTo"});
    return opencv_depths[depth];
}

/// Where OpenCV has no such depth, the nearest one. Each element must still survive.
inline int depth_for(std::string_view numpy) {
    const dtype stored = dtype_named(numpy);
    for (int depth = 0; const dtype known : opencv_depths) {
        if (known == stored) return depth;
        ++depth;
    }
    return stored.family == 'b' ? CV_8U : stored.is_integer() ? CV_32S : CV_64F;
}

/// cv2 takes the last of three axes for channels.
inline bool ends_in_channels(const extents& shape) {
    return shape.size() == 3 && shape[2] >= 1 && shape[2] <= CV_CN_MAX;
}

/// Lets a matrix and its copies own a tensor, so that they are valid for as long as any of them is.
class tensor_owner final : public cv::MatAllocator {
public:
    static void attach(cv::Mat& matrix, std::shared_ptr<void> tensor) {
        // It is never destroyed, because a static matrix may outlive it.
        static const tensor_owner* const owner = new tensor_owner;
        auto shared = std::make_unique<cv::UMatData>(owner);
        shared->data = shared->origdata = matrix.data;
        shared->size = matrix.total() * matrix.elemSize();
        shared->refcount = 1;
        shared->userdata = new std::shared_ptr<void>(std::move(tensor));
        matrix.u = shared.release();
    }

    void deallocate(cv::UMatData* shared) const override {
        delete static_cast<std::shared_ptr<void>*>(shared->userdata);
        delete shared;
    }
    cv::UMatData* allocate(int rank, const int* sizes, int type, void* data, std::size_t* steps,
                           cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
        return cv::Mat::getStdAllocator()->allocate(rank, sizes, type, data, steps, access, usage);
    }
    bool allocate(cv::UMatData* shared, cv::AccessFlag, cv::UMatUsageFlags) const override {
        return shared != nullptr;
    }
};

/// `channels` is 0 to take them from the shape.
template <class Element>
cv::Mat view_as_matrix(source& in, int channels) {
    const auto values = std::make_shared<tensor<Element>>(in.as<tensor<Element>>());
    extents shape = values->shape();
    const bool has_channel_axis = channels == 0 ? ends_in_channels(shape) : channels > 1;
    if (channels > 1 && (shape.empty() || shape.back() != static_cast<std::size_t>(channels)))
        fail({"the shape ", spell_extents(shape), " does not end in the declared ", channels,
              " channels"});
    channels = has_channel_axis ? static_cast<int>(shape.back()) : 1;
    if (has_channel_axis) shape.pop_back();
    while (shape.size() < 2) shape.push_back(1);
    constexpr std::size_t most_dimensions = 32;
    std::vector<int> sizes;
    for (const std::size_t size : shape) {
        if (!std::in_range<int>(size) || shape.size() > most_dimensions)
            fail({"the shape ", spell_extents(values->shape()), " is too large for OpenCV"});
        sizes.push_back(static_cast<int>(size));
    }
    const int type = CV_MAKETYPE(cv::traits::Depth<Element>::value, channels);
    if (values->size() == 0) return {sizes, type};
    cv::Mat matrix(sizes, type, values->data());
    tensor_owner::attach(matrix, values);
    return matrix;
}

inline cv::Mat load_array(source& in, int depth, int channels) {
    switch (depth) {
    case CV_8U: return view_as_matrix<std::uint8_t>(in, channels);
    case CV_8S: return view_as_matrix<std::int8_t>(in, channels);
    case CV_16U: return view_as_matrix<std::uint16_t>(in, channels);
    case CV_16S: return view_as_matrix<std::int16_t>(in, channels);
    case CV_32S: return view_as_matrix<std::int32_t>(in, channels);
    case CV_32F: return view_as_matrix<float>(in, channels);
    case CV_64F: return view_as_matrix<double>(in, channels);
    default:
        // C++20 has no type for these, so they come through a copy as floats.
        if (in.dtype() != names_of(dtype_of_depth(depth)).numpy)
            fail({"it holds ", in.dtype(), ", and float16 is wanted"});
        cv::Mat halves;
        view_as_matrix<float>(in, channels).convertTo(halves, CV_16F);
        return halves;
    }
}

/// `is_typed` is whether the matrix's C++ type tells its channels to whoever loads it.
inline void save_array(const cv::Mat& matrix, bool is_typed, sink& out) {
    const cv::Mat packed = matrix.isContinuous() ? matrix : matrix.clone();
    extents shape(matrix.size.p, matrix.size.p + matrix.dims);
    if (shape.empty()) shape = {0, 0};
    if (matrix.channels() > 1) shape.push_back(static_cast<std::size_t>(matrix.channels()));
    if (!is_typed && ends_in_channels(shape) != (matrix.channels() > 1))
        fail({"a cv::Mat of ", matrix.dims, " dimensions and ", matrix.channels(),
              " channels would load with other ones, as the shape ", spell_extents(shape),
              "; declare a cv::Mat_, which fixes the channels"});
    char nothing = 0;
    const raw_tensor view{dtype_of_depth(matrix.depth()), std::move(shape),
                          packed.empty() ? static_cast<void*>(&nothing) : packed.data};
    host_of(out).write(ref_to(view), "npy", {});
}

} // namespace stepbind::detail
