import { t } from '../../../model/language.ts';
import { CHAT_TYPES } from '../../../model/session.ts';
import { SPAWN_KINDS } from '../../../rules/spawn.ts';
import { type CommandSpec, flag, whereFlag } from '../../command.ts';

const abortFirst: CommandSpec['options'] = () => [
  flag('--abort', t`stop a running turn instead of waiting for it`),
  whereFlag(),
];

export const CONTROL_COMMANDS: CommandSpec[] = [
  {
    usage: 'init [dir]',
    summary: t`Make a native state directory with a commented config`,
    examples: ['init', 'init ./sandbox'],
    load: () => import('./init.ts'),
  },
  {
    usage: 'inbound <text>',
    summary: t`Hand the built-in engine a message as a channel would; "-" reads one JSON message a line`,
    examples: [
      'inbound --channel telegram --peer 123456789 --name Alice "How do I deploy?"',
      'inbound --channel slack --peer C01 --chat-type channel --sender U07 "Is it down?"',
      'inbound --cron nightly --channel telegram --peer 123456789 "Check the backups"',
      'inbound - < messages.jsonl',
    ],
    options: () => [
      flag('--channel <name>', t`the channel the message comes on`),
      flag('--peer <id>', t`the sender of a direct message, otherwise the room`),
      flag('--name <name>', t`the sender's name`),
      flag('--sender <id>', t`who speaks, in a room`),
      flag('--chat-type <type>', t`the kind of chat (default: direct)`).choices(CHAT_TYPES),
      flag('--account <id>', t`the bot account that receives it`),
      flag('--thread <id>', t`its thread or topic`),
      flag('--guild <id>', t`its Discord guild`),
      flag('--team <id>', t`its Slack team`),
      flag('--image <file>', t`an image that comes with it (repeatable)`).argParser((one, all: string[] = []) => [
        ...all,
        one,
      ]),
      flag('--cron <job>', t`from your scheduler; with --channel and --peer, that chat gets the reply`),
      flag('--hook <id>', t`the same, from your webhook`),
      flag('--node <id>', t`the same, from one of your nodes`),
      flag('--message-id <id>', t`a repeated id runs once, and gets the first reply again`),
      flag('--no-wait', t`return once the message is accepted`),
    ],
    load: () => import('./inbound.ts'),
  },
  {
    usage: 'outbox',
    summary: t`Replies for chats that no adapter has acknowledged, oldest first`,
    examples: ['outbox', 'outbox --follow --ack - --json'],
    options: () => [
      flag('--follow', t`go on printing replies as they come`),
      flag(
        '--ack <id...>',
        t`mark replies as delivered; "-" reads one id a line, and ends --follow when the input ends`,
      ),
    ],
    load: () => import('./outbox.ts'),
  },
  {
    usage: 'permission',
    summary: t`List the questions that turns are waiting on, in any process, or answer one`,
    examples: ['permission', 'permission --allow 5f3a9c1e'],
    options: () => [flag('--allow <id>', t`let the agent send it`), flag('--deny <id>', 'refuse')],
    load: () => import('./permission.ts'),
  },
  {
    usage: 'queue [session]',
    summary: t`Running turns, waiting messages, and the queue mode with its source`,
    examples: ['queue', 'queue alice --json'],
    load: () => import('./queue.ts'),
  },
  {
    usage: 'session spawn [task]',
    summary: t`Create a child session, and give it a first message`,
    examples: [
      'session spawn --kind group --name "Release team"',
      'session spawn --kind cron --name nightly --parent main "Check the backups"',
    ],
    options: () => [
      flag('--kind <kind>', t`the kind of session`).choices(SPAWN_KINDS).makeOptionMandatory(),
      flag('--name <name>', t`its label`).makeOptionMandatory(),
      flag('--parent <session>', t`the session it belongs to`),
    ],
    load: () => import('./spawn.ts'),
  },
  {
    usage: 'session send <session> <text>',
    rows: 'one',
    summary: t`Send a message or a slash command as the operator; "-" reads stdin`,
    examples: [
      'session send main "How do I deploy?"',
      'session send alice "/queue steer"',
      'session send main - < ask.md',
    ],
    options: () => [
      flag('--no-wait', t`return once the message is accepted`),
      flag('--deliver', t`also send the reply to the session's chat, through the gateway or the outbox`),
    ],
    load: () => import('./send.ts'),
  },
  {
    usage: 'session new [session]',
    rows: 'one',
    summary: t`Start a new transcript under the same key, as /new does`,
    examples: ['session new main'],
    options: abortFirst,
    load: () => import('./new.ts'),
  },
  {
    usage: 'session reset [session]',
    rows: 'one',
    summary: t`Archive the transcript and start afresh, as /reset does`,
    examples: ['session reset alice', 'session reset alice --abort --yes', 'session reset --where failed'],
    options: abortFirst,
    load: () => import('./reset.ts'),
  },
  {
    usage: 'session compact [session] [instructions]',
    summary: t`Summarise the older turns, as /compact does`,
    examples: [
      'session compact main',
      'session compact main "Keep the open questions"',
      'session compact --where "context>80"',
    ],
    options: () => [flag('--extractive', t`quote key lines instead of asking a model`), whereFlag()],
    load: () => import('./compact.ts'),
  },
  {
    usage: 'session abort [session]',
    rows: 'one',
    summary: t`Stop the running turn and clear the queue, as /stop does`,
    examples: ['session abort main'],
    options: () => [whereFlag()],
    load: () => import('./abort.ts'),
  },
  {
    usage: 'session end [session]',
    rows: 'one',
    summary: t`Terminate a session, keeping its history`,
    examples: ['session end nightly', 'session end --where "kind:hook idle>30d"'],
    options: () => [whereFlag()],
    load: () => import('./end.ts'),
  },
  {
    usage: 'session rewind <session>',
    summary: t`End the conversation at an earlier entry, keeping what leaves it on disk`,
    examples: ['session rewind alice --to last-good', 'session rewind main --to 6a690e69'],
    options: () => [flag('--to <entry>', t`an id from "session history --json", or last-good`).makeOptionMandatory()],
    load: () => import('./rewind.ts'),
  },
  {
    usage: 'session undo <session>',
    summary: t`Take back the latest reset, rewind or compaction`,
    examples: ['session undo alice'],
    load: () => import('./undo.ts'),
  },
  {
    usage: 'run-queue',
    summary: t`Run the messages that are waiting, then exit`,
    examples: ['run-queue'],
    hidden: true,
    load: () => import('./run-queue.ts'),
  },
];
