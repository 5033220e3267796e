import { SORT_ORDERS } from '../../../inspect/sessions/order.ts';
import { t } from '../../../model/language.ts';
import { SESSION_KINDS } from '../../../model/session.ts';
import { type CommandSpec, flag, whereFlag, wholeNumber } from '../../command.ts';

export const OPEN_TUI: CommandSpec = {
  usage: '[session]',
  summary: t`Open the terminal UI`,
  examples: ['', 'alice --profile work', 'session list --json', 'context main --pruning on'],
  load: () => import('./tui.ts'),
};

export const BROWSE_COMMANDS: CommandSpec[] = [
  {
    usage: 'demo',
    summary: t`Open the terminal UI on invented live traffic, in a temporary directory`,
    examples: ['demo'],
    load: () => import('./demo.ts'),
  },
  {
    usage: 'session list',
    summary: t`List sessions, newest first`,
    examples: [
      'session list',
      'session list --kind group --active 60 --json',
      'session list --where "context>80 idle<1d" --sort context',
    ],
    options: () => [
      flag('--kind <kind>', t`only this kind`).choices(SESSION_KINDS),
      wholeNumber('--active <minutes>', t`only those updated this recently`),
      whereFlag(),
      flag('--sort <order>', t`the order: age is newest first, context fullest first`)
        .choices(SORT_ORDERS)
        .default('age'),
      wholeNumber('--limit <count>', t`at most this many`),
    ],
    load: () => import('./list.ts'),
  },
  {
    usage: 'session history <session>',
    rows: 'one',
    summary: t`Show the last messages of a session, or of an archived session id`,
    examples: ['session history alice --limit 10', 'session history main --follow --json'],
    options: () => [
      wholeNumber('--limit <count>', t`how many messages`).default(50),
      flag('--follow', t`keep printing new messages`),
      flag('--full', t`unfold tool calls, results, thinking and summaries`),
    ],
    load: () => import('./history.ts'),
  },
  {
    usage: 'status',
    summary: t`Show the state directory, its rules, the way writes take, and token use`,
    examples: ['status --sessions', 'status --deep --json'],
    options: () => [flag('--sessions', t`add the sessions`), flag('--deep', t`add the doctor's findings`)],
    load: () => import('./status.ts'),
  },
];
