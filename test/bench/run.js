// npm run bench [-- PATTERN]. docs/contributing/performance.md describes the method.
import os from 'node:os';
import { COMMAND_MEASUREMENTS } from './commands.js';
import { ENGINE_MEASUREMENTS } from './engine.js';
import { REPAIR_MEASUREMENTS } from './repairs.js';
import { REPLAY_MEASUREMENTS } from './replay.js';
import { SCREEN_MEASUREMENTS } from './screen.js';
import { SOAK_MEASUREMENTS } from './soak.js';
import { SQLITE_MEASUREMENTS } from './sqlite.js';

const wanted = new RegExp(process.argv[2] ?? '', 'i');

console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}\n`);
console.log('| Measurement | Result | From | Target |\n| --- | --- | --- | --- |');
for (const [name, target, measure] of [
  ...COMMAND_MEASUREMENTS,
  ...ENGINE_MEASUREMENTS,
  ...REPAIR_MEASUREMENTS,
  ...REPLAY_MEASUREMENTS,
  ...SCREEN_MEASUREMENTS,
  ...SOAK_MEASUREMENTS,
  ...SQLITE_MEASUREMENTS,
]) {
  if (!wanted.test(name)) continue;
  try {
    const { value, unit, detail } = await measure();
    const verdict = target === undefined ? '' : `${target}${unit}${value > target ? ', missed' : ''}`;
    console.log(`| ${name} | ${value.toFixed(2)}${unit} | ${detail} | ${verdict} |`);
  } catch (error) {
    console.log(`| ${name} | not measured | ${error.message.split('\n')[0]} | |`);
    process.exitCode = 1;
  }
}
