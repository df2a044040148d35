// Deals cards from a server, with nothing of Yates but its proto file. A broken stream is resumed.
//
//     npm ci --prefix examples/node
//     node examples/node/client.mjs 127.0.0.1:50051 holdem 3 42
//
// The arguments are the server, the game, the count and a seed. Without a seed, the deals are secret.
// Write https://HOST:PORT for TLS, and put any token in YATES_TOKEN.

import { createHash } from "node:crypto";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

// A Number would round a seed above 2^53, and so give other deals. 64-bit fields stay text, both ways.
const proto = fileURLToPath(new URL("../../proto/yates/v1/yates.proto", import.meta.url));
const definition = protoLoader.loadSync(proto, { longs: String, defaults: true });
const { ShuffleService } = grpc.loadPackageDefinition(definition).yates.v1;

const CARDS = [..."23456789TJQKA"].flatMap((rank) => [..."cdhs"].map((suit) => rank + suit)).concat("X");
const RETRIED = "CANCELLED UNKNOWN DEADLINE_EXCEEDED RESOURCE_EXHAUSTED ABORTED INTERNAL UNAVAILABLE".split(" ");
const RETRY_MS = 30_000;
// Pings find a server that has silently gone. A pool of its own lets each try reach another replica.
const OPTIONS = { "grpc.keepalive_time_ms": 30_000, "grpc.use_local_subchannel_pool": 1 };

function connect(server) {
  if (server.startsWith("https://")) return new ShuffleService(server.slice(8), grpc.credentials.createSsl(), OPTIONS);
  if (!/^(localhost|127(\.\d+){3}|\[::1\]):\d+$/.test(server)) {
    throw new Error(`${server} is no HOST:PORT on loopback, so keys and tokens need https://`);
  }
  return new ShuffleService(server, grpc.credentials.createInsecure(), OPTIONS);
}

/** The encoder would wrap a number that is too large, and make 0 of one that it can't read. */
function uint64(text) {
  if (!/^\d+$/.test(text) || BigInt(text) >> 64n) throw new Error(`"${text}" is no whole number below 2^64`);
  return String(text);
}

function commitmentOf(key) {
  return createHash("sha256").update(key.replace("yates-secret-", ""), "hex").digest("hex");
}

/** Each deal's index and hands, once and in order, an array for each message. */
async function* deals(server, game, count, seed) {
  const chance = seed === undefined ? { algorithm: "ALGORITHM_CHACHA20_V2" } : { seed: uint64(seed) };
  const request = { game, start: "0", count: uint64(count), encoding: "ENCODING_PACKED", ...chance };
  const metadata = new grpc.Metadata();
  if (process.env.YATES_TOKEN) metadata.set("authorization", `Bearer ${process.env.YATES_TOKEN}`);
  let [pause, heardAt] = [50, performance.now()];
  for (;;) {
    const client = connect(server);
    const call = client.deal({ ...request }, metadata);
    try {
      for await (const message of call) {
        message.warnings.forEach((warning) => console.error(`warning: ${warning}`));
        // Keep the key that the server drew: it resumes the deals, and repeats them.
        request.key ||= message.key;
        if (seed === undefined && message.commitment !== commitmentOf(request.key)) {
          throw new Error("the server's deals are not those of the key");
        }
        const cards = Array.from(message.packed.data, (code) => CARDS[code]);
        let place = 0;
        yield Array.from({ length: message.count }, (_, number) => ({
          index: BigInt(request.start) + BigInt(number),
          hands: Object.fromEntries(message.hands.map(({ name, size }) => [name, cards.slice(place, (place += size))])),
        }));
        [request.start, request.count] = [message.nextStart, String(BigInt(request.count) - BigInt(message.count))];
        [pause, heardAt] = [50, performance.now()];
      }
      return;
    } catch (error) {
      if (!RETRIED.includes(grpc.status[error.code]) || performance.now() - heardAt > RETRY_MS) throw error;
    } finally {
      call.on("error", () => {}).cancel();
      client.close();
    }
    await sleep(pause * (0.5 + Math.random() / 2));
    pause = Math.min(2 * pause, 2000);
  }
}

async function* lines(batches) {
  const line = ({ index, hands }) => `${[index, ...Object.values(hands).map((cards) => cards.join(" "))]}\n`;
  for await (const batch of batches) yield batch.map(line).join("");
}

try {
  if (process.argv.length < 5) throw new Error("usage: client.mjs SERVER GAME COUNT [SEED]");
  await pipeline(lines(deals(...process.argv.slice(2))), process.stdout);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
