import { type CommandSpec, flag, wholeNumber } from '../../command.ts';

export const CONTEXT_COMMANDS: CommandSpec[] = [
  {
    usage: 'context [session]',
    rows: 'one',
    needsFiles: true,
    summary: 'Show what the model would be sent, and what pruning changes',
    examples: [
      'context main',
      'context alice --pruning on --at +10m',
      'context main --request --message "What next?" --json',
      'context main --system',
      'context --apply --pruning on --set agents.defaults.contextPruning.ttl=1h',
      'context --recommend',
      'context --replay',
    ],
    options: () => [
      flag('--pruning <state>', 'suppose pruning were on or off').choices(['on', 'off']),
      flag('--message <text>', 'the next message').conflicts(['turn', 'replay']),
      wholeNumber('--window <tokens>', 'suppose this context window'),
      flag('--turn <entry id>', 'the context at a past turn').conflicts('replay'),
      flag('--request', "print the request, as for Anthropic's API").conflicts('replay'),
      flag('--replay', 'replay the recorded history with and without pruning (default: all sessions)'),
      flag('--recommend', 'say whether to prune and how, from the recorded history (default: all sessions)').conflicts([
        'pruning',
        'message',
        'turn',
        'request',
        'replay',
      ]),
      flag('--apply', 'write the policy of --set and --pruning into the config, or else the recommended one').conflicts(
        ['message', 'turn', 'request', 'replay'],
      ),
      flag('--system', 'the fixed prompt by tool, skill and file: what each costs, and whether it is used').conflicts([
        'request',
        'replay',
        'recommend',
        'apply',
      ]),
    ],
    load: () => import('./context.ts'),
  },
  {
    usage: 'prune <file>',
    summary: 'Apply only the pruning rule to a JSON array of messages (- is stdin)',
    examples: ['prune messages.json --window 200000 --set agents.defaults.contextPruning.mode=cache-ttl'],
    options: () => [
      wholeNumber('--window <tokens>', 'the context window').makeOptionMandatory(),
      flag('--idle <ms>', 'milliseconds since the cache was used, or "never" (default: the TTL has run out)'),
    ],
    load: () => import('./prune.ts'),
  },
];
