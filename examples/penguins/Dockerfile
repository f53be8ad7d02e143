# From the repository's root: docker build -f examples/penguins/Dockerfile -t penguins .
FROM debian:12 AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ libboost1.81-dev nlohmann-json3-dev
COPY include /src/include
COPY examples/penguins /src
RUN g++ -std=c++20 -O2 -static -I/src/include /src/penguins.cpp -o /penguins

# The program is static, so its image needs nothing else.
FROM scratch
ENV PATH=/usr/local/bin
WORKDIR /tmp
COPY --from=build /penguins /usr/local/bin/penguins
