// It builds and links only if the target brings OpenCV's headers and libraries.
#include <stepbind/opencv.hpp>

int main() { return cv::haveImageWriter(".png") && cv::Mat(2, 3, CV_8U).cols == 3 ? 0 : 1; }
