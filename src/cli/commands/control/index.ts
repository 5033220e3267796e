import { type CommandSpec, flag } from '../../command.ts';

const abortFirst: CommandSpec['options'] = () => [flag('--abort', 'stop a running turn instead of waiting for it')];

export const CONTROL_COMMANDS: CommandSpec[] = [
  {
    usage: 'session send <session> <text>',
    summary: 'Send a message or a slash command as the operator; "-" reads stdin',
    examples: [
      'session send main "How do I deploy?"',
      'session send alice "/queue steer"',
      'session send main - < ask.md',
    ],
    options: () => [
      flag('--no-wait', 'return once the message is accepted'),
      flag('--deliver', "also send the reply to the session's chat (needs a gateway)"),
    ],
    load: () => import('./send.ts'),
  },
  {
    usage: 'session new <session>',
    summary: 'Start a new transcript under the same key, as /new does',
    examples: ['session new main'],
    options: abortFirst,
    load: () => import('./new.ts'),
  },
  {
    usage: 'session reset <session>',
    summary: 'Archive the transcript and start afresh, as /reset does',
    examples: ['session reset alice', 'session reset alice --abort --yes'],
    options: abortFirst,
    load: () => import('./reset.ts'),
  },
  {
    usage: 'session compact <session> [instructions]',
    summary: 'Summarise the older turns, as /compact does',
    examples: ['session compact main', 'session compact main "Keep the open questions"'],
    options: () => [flag('--extractive', 'quote key lines instead of asking a model')],
    load: () => import('./compact.ts'),
  },
  {
    usage: 'session abort <session>',
    summary: 'Stop the running turn and clear the queue, as /stop does',
    examples: ['session abort main'],
    load: () => import('./abort.ts'),
  },
  {
    usage: 'session end <session>',
    summary: 'Terminate a session, keeping its history',
    examples: ['session end nightly'],
    load: () => import('./end.ts'),
  },
  {
    usage: 'run-queue',
    summary: 'Run the messages that are waiting, then exit',
    examples: ['run-queue'],
    hidden: true,
    load: () => import('./run-queue.ts'),
  },
];
