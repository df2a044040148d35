// Reads packed permutations from a server, with nothing of Yates but its proto file.
//
//     npm ci --prefix examples/node
//     node examples/node/client.mjs 127.0.0.1:50051 52 3 18446744073709551615
//
// The arguments are the address, the size, the count and, if wanted, a seed.

import { once } from "node:events";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

// A Number would round a seed above 2^53, and so give other rows. 64-bit fields stay text, both ways.
const proto = fileURLToPath(new URL("../../proto/yates/v1/yates.proto", import.meta.url));
const definition = protoLoader.loadSync(proto, { longs: String, defaults: true });
const { ShuffleService } = grpc.loadPackageDefinition(definition).yates.v1;

/** The encoder would wrap a number that is too large, and make 0 of one that it can't read. */
function checked(text = "", bits) {
  if (!/^\d+$/.test(text) || BigInt(text) >> bits) throw new Error(`"${text}" is no whole number below 2^${bits}`);
  return text;
}

function* rowsOf({ data, rowLength, itemBytes }) {
  for (let start = 0; start < data.length; start += rowLength * itemBytes) {
    yield Array.from({ length: rowLength }, (_, place) => data.readUIntLE(start + place * itemBytes, itemBytes));
  }
}

async function main(address, size, count, seed) {
  const request = { size: Number(checked(size, 32n)), count: checked(count, 64n), encoding: "ENCODING_PACKED" };
  if (seed !== undefined) request.seed = checked(seed, 64n);
  const client = new ShuffleService(address, grpc.credentials.createInsecure());
  for await (const message of client.permute(request)) {
    if (message.start === "0") console.error([`seed: ${message.seed}`, ...message.warnings].join("\n"));
    const lines = Array.from(rowsOf(message.packed), (row) => `${row.join(" ")}\n`);
    if (!process.stdout.write(lines.join(""))) await once(process.stdout, "drain");
  }
  client.close();
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
