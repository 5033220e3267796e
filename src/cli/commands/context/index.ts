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
      flag('--apply', 'write the recommendation into the config, after showing the change')
        .implies({ recommend: true })
        .conflicts(['pruning', 'message', 'turn', 'request', 'replay']),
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
