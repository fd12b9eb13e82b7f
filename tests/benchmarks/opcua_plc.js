// A PLC's program on node-opcua, which shares no code with the gateway. It is written from docs/opcua.md.
// node opcua_plc.js URL CLIENT_FOLDER poll|subscribe CARDS RATE, and the last line of output is each card's JSON.
const { X509Certificate } = require("node:crypto");
const fs = require("node:fs");
const ua = require("node-opcua-client");
const { OPCUACertificateManager } = require("node-opcua-certificate-manager");

const [url, folder, manner, cards, rate] = process.argv.slice(2);
const WATCHED = ["Result", "TriggerAck", "TriggerMissed", "TriggerResultId"];
const TYPES = { PartId: "UInt16", ResultAck: "UInt32", Trigger: "Boolean", Execute: "Boolean" };
const PATIENCE_MS = 5000;
const item = (name) => ({ nodeId: `ns=2;s=${name}`, attributeId: ua.AttributeIds.Value });

async function connect() {
  const store = new OPCUACertificateManager({ rootFolder: `${folder}/node` });
  await store.initialize();
  await store.trustCertificate(fs.readFileSync(`${folder}/trusted/station.der`));
  const own = new X509Certificate(fs.readFileSync(`${folder}/client.der`));
  fs.writeFileSync(`${folder}/client.pem`, own.toString());
  const client = ua.OPCUAClient.create({
    applicationUri: own.subjectAltName.replace("URI:", ""),
    clientCertificateManager: store,
    certificateFile: `${folder}/client.pem`,
    privateKeyFile: `${folder}/client.key.pem`,
    securityMode: ua.MessageSecurityMode.SignAndEncrypt,
    securityPolicy: ua.SecurityPolicy.Basic256Sha256,
    connectionStrategy: { maxRetry: 0 },
  });
  await client.connect(url);
  return client;
}

// Each of these two returns a function that waits for the next change of `seen`.
function poll(session, seen) {
  return async () => {
    const values = await session.read(WATCHED.map(item));
    WATCHED.forEach((name, at) => (seen[name] = values[at].value.value));
  };
}

async function subscribe(session, seen) {
  const subscription = await session.createSubscription2({
    requestedPublishingInterval: 5,
    requestedMaxKeepAliveCount: 100,
    requestedLifetimeCount: 10000,
    publishingEnabled: true,
  });
  const sampling = { samplingInterval: 0, queueSize: 1 };
  const group = await subscription.monitorItems(WATCHED.map(item), sampling, ua.TimestampsToReturn.Neither);
  let wake = () => {};
  group.on("changed", (_, value, at) => {
    seen[WATCHED[at]] = value.value.value;
    setImmediate(() => wake());
  });
  return () => new Promise((resolve) => setTimeout((wake = resolve), 100));
}

async function main() {
  const client = await connect();
  const session = await client.createSession();
  const seen = {};
  await poll(session, seen)();
  const change = await { poll, subscribe }[manner](session, seen);
  const until = async (condition) => {
    const end = performance.now() + PATIENCE_MS;
    while (!condition()) {
      if (performance.now() > end) throw new Error(`no answer to ${condition}`);
      await change();
    }
  };
  const write = async (values) => {
    const typed = ([name, value]) => ({ ...item(name), value: { value: { dataType: TYPES[name], value } } });
    const codes = await session.write(Object.entries(values).map(typed));
    if (codes.some((code) => !code.isGood())) throw new Error(`refused: ${codes}`);
  };

  await write({ Trigger: false, Execute: false });
  const outcomes = [];
  for (let tag = 1; tag <= cards; tag++) {
    const began = performance.now();
    await write({ PartId: tag, Trigger: true });
    await until(() => seen.TriggerAck && seen.Result.resultId === seen.TriggerResultId);
    const { partId, resultId, verdict, read } = seen.Result;
    const latency_ms = performance.now() - began;
    outcomes.push({ tag: partId, seq: resultId, passed: verdict === 1, read, latency_ms });
    await write({ Trigger: false, ResultAck: resultId });
    await until(() => !seen.TriggerAck);
    await new Promise((resolve) => setTimeout(resolve, began + 1000 / rate - performance.now()));
  }
  await session.close();
  await client.disconnect();
  console.log(JSON.stringify(outcomes));
}

main().then(() => process.exit());
