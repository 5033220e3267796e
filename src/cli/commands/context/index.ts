import { t } from '../../../model/language.ts';
import { type CommandSpec, flag, wholeNumber } from '../../command.ts';

export const CONTEXT_COMMANDS: CommandSpec[] = [
  {
    usage: 'context [session]',
    rows: 'one',
    needsFiles: true,
    summary: t`Show what the model would be sent, and what pruning changes`,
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
      flag('--pruning <state>', t`suppose pruning were on or off`).choices(['on', 'off']),
      flag('--message <text>', t`the next message`).conflicts(['turn', 'replay']),
      wholeNumber('--window <tokens>', t`suppose this context window`),
      flag('--turn <entry id>', t`the context at a past turn`).conflicts('replay'),
      flag('--request', t`print the request, as for Anthropic's API`).conflicts('replay'),
      flag('--replay', t`replay the recorded history with and without pruning (default: all sessions)`),
      flag('--recommend', t`say whether to prune and how, from the recorded history (default: all sessions)`).conflicts(
        ['pruning', 'message', 'turn', 'request', 'replay'],
      ),
      flag(
        '--apply',
        t`write the policy of --set and --pruning into the config, or else the recommended one`,
      ).conflicts(['message', 'turn', 'request', 'replay']),
      flag('--system', t`the fixed prompt by tool, skill and file: what each costs, and whether it is used`).conflicts([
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
    summary: t`Apply only the pruning rule to a JSON array of messages (- is stdin)`,
    examples: ['prune messages.json --window 200000 --set agents.defaults.contextPruning.mode=cache-ttl'],
    options: () => [
      wholeNumber('--window <tokens>', t`the context window`).makeOptionMandatory(),
      flag('--idle <ms>', t`milliseconds since the cache was used, or "never" (default: the TTL has run out)`),
    ],
    load: () => import('./prune.ts'),
  },
];
