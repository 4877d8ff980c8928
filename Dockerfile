FROM node:22-slim AS build
WORKDIR /source
COPY . .
RUN npm run build && npm pack --pack-destination /tmp

FROM node:22-slim
RUN --mount=from=build,source=/tmp,target=/packed npm install --global /packed/goodput-*.tgz \
  && npm cache clean --force \
  && install -d -o node -m 700 /data
USER node
ENV GOODPUT_HOST=0.0.0.0 GOODPUT_DATA=/data
VOLUME /data
EXPOSE 3000 4317 4318
HEALTHCHECK CMD node -e "fetch('http://127.0.0.1:3000/alive').then(({ ok }) => process.exit(ok ? 0 : 1))"
ENTRYPOINT ["goodput"]
