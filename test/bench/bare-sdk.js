// bare-sdk.js URL FILE: sends the recorded requests with nothing but the SDK, and prints the CPU milliseconds of a call.
import fs from 'node:fs';
import Anthropic from '@anthropic-ai/sdk';

const [baseURL, file] = process.argv.slice(2);
const client = new Anthropic({ baseURL, apiKey: 'none' });
const bodies = JSON.parse(fs.readFileSync(file, 'utf8'));

async function sendAll() {
  const left = [...bodies];
  const sendSome = async () => {
    while (left.length > 0) await client.messages.stream(left.pop()).finalMessage();
  };
  await Promise.all([1, 2, 3, 4].map(sendSome));
}

await sendAll();
const warm = process.cpuUsage();
await sendAll();
const { user, system } = process.cpuUsage(warm);
console.log((user + system) / 1000 / bodies.length);
