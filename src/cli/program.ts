import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { asFailure, BadInput, EXIT } from '../model/errors.ts';
import { t } from '../model/language.ts';
import type { GlobalFlags } from './app.ts';
import { type CommandSpec, flag } from './command.ts';
import { BROWSE_COMMANDS, OPEN_TUI } from './commands/browse/index.ts';
import { CONTEXT_COMMANDS } from './commands/context/index.ts';
import { CONTROL_COMMANDS } from './commands/control/index.ts';
import { DIAGNOSE_COMMANDS } from './commands/diagnose/index.ts';
import { TOOL_COMMANDS } from './commands/tools/index.ts';
import { helpFor, usageProblem } from './help.ts';
import { Output, type Terminal } from './output.ts';

export const COMMANDS: readonly CommandSpec[] = [
  ...BROWSE_COMMANDS,
  ...CONTEXT_COMMANDS,
  ...DIAGNOSE_COMMANDS,
  ...CONTROL_COMMANDS,
  ...TOOL_COMMANDS,
];

type Runner = (spec: CommandSpec, argumentsThenOptions: unknown[]) => Promise<void>;

const examplesText = (examples: string[]): string =>
  `\n${t`Examples:`}\n${examples.map((example) => `  clawscope ${example}`.trimEnd()).join('\n')}`;

function attach(command: Command, spec: CommandSpec, run: Runner): void {
  for (const option of spec.options?.() ?? []) command.addOption(option);
  command.addHelpText('after', examplesText(spec.examples));
  command.action((...received: unknown[]) => run(spec, received));
}

export function buildProgram(terminal: Pick<Terminal, 'stdout' | 'stderr'>, run: Runner): Command {
  const program = new Command('clawscope')
    .description(t`A terminal UI and CLI that inspects and controls OpenClaw chat-agent sessions`)
    .version(version, '-V, --version', t`print the version`)
    .argument('[session]', t`open the terminal UI on this session`)
    .exitOverride()
    .configureHelp(helpFor(COMMANDS))
    .helpOption('-h, --help', t`show this help`)
    .configureOutput({
      writeOut: (text) => terminal.stdout.write(text),
      writeErr: (text) => terminal.stderr.write(text),
      outputError: () => {},
    })
    .option('--state-dir <dir>', t`the state directory (default: OpenClaw's, then ~/.clawscope)`)
    .option('--profile <name>', t`use ~/.openclaw-<name>`)
    .option('--dev', t`the same as --profile dev`)
    .option('--config <file>', t`the config file`)
    .option('--agent <id>', t`only this agent`)
    .option('--rules <name>', t`native, or an OpenClaw release such as 2026.7`)
    .addOption(
      flag('--set <path=json5>', t`what-if change to the config, never saved (repeatable)`).argParser(
        (one, all: string[] = []) => [...all, one],
      ),
    )
    .option('--at <time>', t`the clock for reading: ISO, or an offset such as +10m`)
    .addOption(
      flag('--lang <language>', t`the language of the screens, if not that of CLAWSCOPE_LANG or the locale`).choices([
        'en',
        'zh',
      ]),
    )
    .option('--json', t`print JSON for scripts`)
    .option('--yes', t`do not ask for confirmation`)
    .option('--read-only', t`refuse all writes`)
    .option('--gateway <url>', t`a gateway other than the discovered one`);
  attach(program, OPEN_TUI, run);

  const session = program.command('session').alias('sessions').description(t`Work with sessions`);
  session.addHelpText('after', examplesText(['session list', 'session history alice']));
  for (const spec of COMMANDS) {
    const usage = spec.usage.replace(/^session /, '');
    const command = (usage === spec.usage ? program : session).command(usage, { hidden: spec.hidden });
    attach(command.description(spec.summary), spec, run);
  }
  return program;
}

/** Runs one command line and returns its exit code. */
export async function runProgram(words: string[], terminal: Terminal): Promise<number> {
  let exitCode: number = EXIT.done;
  const program = buildProgram(terminal, async (spec, argumentsThenOptions) => {
    const [{ App }, { run }] = await Promise.all([import('./app.ts'), spec.load()]);
    const app = new App(program.opts<GlobalFlags>(), terminal);
    try {
      app.narrowTo(spec.rows, argumentsThenOptions[0]);
      if (spec.needsFiles) await app.requireFiles();
      const report = await run(app, ...(argumentsThenOptions as never[]));
      if (!report) return;
      await (app.flags.json
        ? app.output.json(report.json, { unmasked: report.unmasked })
        : app.output.lines(await report.lines(app.output.width)));
      exitCode = report.exitCode ?? EXIT.done;
    } finally {
      await app.close();
    }
  });
  try {
    await program.parseAsync(words, { from: 'user' });
    return exitCode;
  } catch (error) {
    const isUsage = error instanceof CommanderError;
    if (isUsage && error.exitCode === 0) return EXIT.done;
    if (isUsage && error.code === 'commander.help') return EXIT.usage;
    const failure = isUsage
      ? new BadInput('bad-usage', usageProblem(error), t`Add --help to see the usage.`)
      : asFailure(error);
    const output = new Output(terminal);
    const { code, message, hint } = failure;
    if (words.includes('--json')) await output.json({ error: { code, message, hint } }, { oneLine: true });
    else output.failure(failure);
    if (terminal.env.CLAWSCOPE_DEBUG && error instanceof Error)
      output.failure(new BadInput(code, error.stack ?? '', ''));
    return failure.exitCode;
  }
}
