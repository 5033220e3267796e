import fs from 'node:fs';
import { isatty } from 'node:tty';
import { asFailure, EXIT, systemCode } from '../model/errors.ts';
import { t } from '../model/language.ts';
import { Output, outliveOutput } from './output.ts';
import { runProgram } from './program.ts';

// `| head` closes the pipe early, which is no failure. A full disk is one.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (stream.listeners('error').includes(outliveOutput)) return;
    if (systemCode(error) === 'EPIPE') process.exit(EXIT.done);
    if (stream === process.stdout) new Output(process).failure(asFailure(error, t`The output is incomplete`));
    process.exit(EXIT.failed);
  });
}

// Node 20 aborts with a stack trace when it cannot restore a terminal that has been closed.
const terminals = [0, 1, 2].filter((fd) => isatty(fd));
process.on('exit', () => {
  for (const fd of terminals) if (!isatty(fd)) fs.closeSync(fd);
});

// A short command is over before its heap matters.
setTimeout(async () => (await import('./heap.ts')).restrainHeap(), 250).unref();

process.exitCode = await runProgram(process.argv.slice(2), process);
