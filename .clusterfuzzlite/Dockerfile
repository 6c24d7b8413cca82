FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
COPY . $SRC/sandproof
WORKDIR $SRC/sandproof
RUN apt-get update && sed 's/#.*//' scripts/packages/build.txt | xargs apt-get install -y dpkg-dev zip
RUN bash -c '. scripts/lib/cjson.sh && cjson_fetch build/cjson'
COPY .clusterfuzzlite/build.sh $SRC/
