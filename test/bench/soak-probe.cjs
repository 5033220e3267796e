// Loaded into the soak's processes. On SIGUSR2 the engine reports its CPU time and what it keeps in memory.
const fs = require('node:fs');

const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
let ownMs = 0;

if (process.argv.includes('inbound')) {
  process.on('SIGUSR2', () => {
    const before = cpuMs();
    globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    fs.appendFileSync('samples.jsonl', `${JSON.stringify({ cpuMs: before - ownMs, bytes: heapUsed + external })}\n`);
    ownMs += cpuMs() - before;
  });
  fs.writeFileSync('engine.pid', `${process.pid}`);
}
