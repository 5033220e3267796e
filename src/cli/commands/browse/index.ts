import { SESSION_KINDS } from '../../../model/session.ts';
import { type CommandSpec, flag, wholeNumber } from '../../command.ts';

export const OPEN_TUI: CommandSpec = {
  usage: '[session]',
  summary: 'Open the terminal UI',
  examples: ['', 'alice --profile work', 'session list --json', 'context main --pruning on'],
  load: () => import('./tui.ts'),
};

export const BROWSE_COMMANDS: CommandSpec[] = [
  {
    usage: 'session list',
    summary: 'List sessions, newest first',
    examples: ['session list', 'session list --kind group --active 60 --json'],
    options: () => [
      flag('--kind <kind>', 'only this kind').choices(SESSION_KINDS),
      wholeNumber('--active <minutes>', 'only those updated this recently'),
      wholeNumber('--limit <count>', 'at most this many'),
    ],
    load: () => import('./list.ts'),
  },
];
