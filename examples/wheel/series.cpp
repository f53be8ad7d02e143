#include "series.hpp"

#include <hdf5.h>

#include <string>

namespace {

// HDF5 reports a failure with a negative number.
template <class Result>
Result require(Result result, const char* problem) {
    if (result < 0) throw sb::error(problem);
    return result;
}

// Owns any of HDF5's objects.
class Handle {
public:
    explicit Handle(hid_t id, const char* problem = "HDF5 failed") : id_(require(id, problem)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() { H5Idec_ref(id_); }
    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

// With its times, a file would differ at each save, and every later task would run again.
Handle without_times(hid_t kind) {
    const hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return Handle(properties);
}

// HDF5 would round a number that no double holds, and say nothing.
Handle exact_transfer() {
    const hid_t properties = H5Pcreate(H5P_DATASET_XFER);
    const auto refuse = [](H5T_conv_except_t, hid_t, hid_t, void*, void*, void*) {
        return H5T_CONV_ABORT;
    };
    H5Pset_type_conv_cb(properties, refuse, nullptr);
    return Handle(properties);
}

} // namespace

void sb::codec<Series>::save(const Series& series, sb::sink& out) const {
    constexpr const char* failed = "HDF5 could not write the file";
    const std::string path = out.path();
    const hsize_t size = series.values.size();
    const Handle file(
        H5Fcreate(path.c_str(), H5F_ACC_TRUNC, without_times(H5P_FILE_CREATE), H5P_DEFAULT),
        failed);
    const Handle values(H5Dcreate2(file, "values", H5T_IEEE_F64LE,
                                   Handle(H5Screate_simple(1, &size, nullptr)), H5P_DEFAULT,
                                   without_times(H5P_DATASET_CREATE), H5P_DEFAULT),
                        failed);
    require(
        H5Dwrite(values, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, series.values.data()),
        failed);
    const Handle spacing(H5Acreate2(values, "spacing", H5T_IEEE_F64LE,
                                    Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT),
                         failed);
    require(H5Awrite(spacing, H5T_NATIVE_DOUBLE, &series.spacing), failed);
    require(H5Fflush(file, H5F_SCOPE_LOCAL), failed); // A destructor could not report a full disk.
}

Series sb::codec<Series>::load(sb::source& in) const {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); // Our own messages say it in fewer words.
    const std::string path = in.path();
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), "HDF5 cannot open it");
    // stepbind sees only this file, so it would miss an edit to data that another one holds.
    const Handle values(H5Dopen2(file, "values", H5P_DEFAULT), "it has no dataset `values`");
    const Handle layout(H5Dget_create_plist(values));
    H5L_info_t link{};
    require(H5Lget_info(file, "values", &link, H5P_DEFAULT), "HDF5 failed");
    if (link.type != H5L_TYPE_HARD || H5Pget_layout(layout) == H5D_VIRTUAL ||
        H5Pget_external_count(layout) != 0)
        throw sb::error("`values` only refers to its data; save the data itself under that name");
    const Handle shape(H5Dget_space(values));
    if (H5Sget_simple_extent_ndims(shape) != 1) throw sb::error("`values` must have one axis");
    const Handle spacing(H5Aopen(values, "spacing", H5P_DEFAULT), "`values` has no `spacing`");
    if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(spacing))) != 1)
        throw sb::error("`spacing` must be one number");

    Series series;
    series.values.resize(static_cast<std::size_t>(H5Sget_simple_extent_npoints(shape)));
    require(H5Aread(spacing, H5T_NATIVE_DOUBLE, &series.spacing), "`spacing` is not a number");
    require(H5Dread(values, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, exact_transfer(),
                    series.values.data()),
            "`values` cannot be read as doubles");
    return series;
}
