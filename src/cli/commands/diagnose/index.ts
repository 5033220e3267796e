import { t } from '../../../model/language.ts';
import { CHAT_TYPES } from '../../../model/session.ts';
import { type CommandSpec, flag, wholeNumber } from '../../command.ts';

export const DIAGNOSE_COMMANDS: CommandSpec[] = [
  {
    usage: 'session show <session>',
    rows: 'one',
    summary: t`Why a session is silent, why it forgot, and whether its token count is right`,
    examples: ['session show main', 'session show alice --at +2h --json'],
    load: () => import('./show.ts'),
  },
  {
    usage: 'trace [who]',
    rows: 'one',
    summary: t`What became of each message and scheduled run, and what went wrong for everyone`,
    examples: ['trace', 'trace 王伟 --since 7d', 'trace 123456789 --json'],
    options: () => [flag('--since <time>', t`an ISO time, or an age such as 12h`).default('24h')],
    load: () => import('./trace.ts'),
  },
  {
    usage: 'doctor [session]',
    summary: t`Find cross-talk, damage, stuck runs and config mistakes, each with its cause and fix`,
    examples: ['doctor', 'doctor alice --json'],
    load: () => import('./doctor.ts'),
  },
  {
    usage: 'watch',
    summary: t`Keep running, and report each break and each recovery once`,
    examples: ['watch', "watch --exec 'curl -fsS --json @- https://hooks.example.com/bot'"],
    options: () => [flag('--exec <command>', t`run this shell command for each event, with the event's JSON on stdin`)],
    load: () => import('./watch.ts'),
  },
  {
    usage: 'route [session]',
    summary: t`Where a message would land, or who shares a session and why`,
    examples: [
      'route --channel telegram --peer 123456789',
      'route alice',
      'route --all --set session.dmScope=per-channel-peer',
      'route --acknowledge erin',
    ],
    options: () => [
      flag('--all', t`every known sender's route; with --set, the sessions that would split or merge`),
      flag('--acknowledge <link>', t`take this identity link for one person, until its members change`),
      flag('--unacknowledge <link>', t`check this link again`),
      flag('--channel <name>', t`the channel the message comes on`),
      flag('--peer <id>', t`the sender of a direct message, otherwise the room`),
      flag('--chat-type <type>', t`the kind of chat`).choices(CHAT_TYPES).default('direct'),
      flag('--account <id>', t`the bot account that receives it`),
      flag('--thread <id>', t`its thread or topic`),
      flag('--guild <id>', t`its Discord guild`),
      flag('--team <id>', t`its Slack team`),
    ],
    load: () => import('./route.ts'),
  },
  {
    usage: 'pair',
    summary: t`Pair this device with a gateway that wants more than its token, and wait for the approval`,
    examples: ['pair', 'pair --gateway ws://127.0.0.1:18789'],
    load: () => import('./pair.ts'),
  },
  {
    usage: 'fix [session]',
    summary: t`Plan the cure of the doctor's findings, ask, take it, and examine again`,
    examples: ['fix --dry-run', 'fix alice --code poisoned-session', 'fix --unlink whatsapp:+15550100002'],
    options: () => [
      flag('--code <code>', t`only findings with this code`),
      flag('--unlink <channel:id>', t`who does not belong in their identity link (repeatable)`).argParser(
        (one, all: string[] = []) => [...all, one],
      ),
      flag('--dry-run', t`show the plan, and change nothing`),
    ],
    load: () => import('../control/fix.ts'),
  },
  {
    usage: 'memory [session]',
    needsFiles: true,
    summary: t`Memory and bootstrap files: their size, what is cut, and whose prompts get them`,
    examples: ['memory', 'memory alice --json'],
    load: () => import('./memory.ts'),
  },
  {
    usage: 'logs',
    summary: t`The engine's events and OpenClaw's log, in one shape`,
    examples: ['logs --session alice', 'logs --follow --json'],
    options: () => [
      flag('--follow', t`keep printing events as they come`),
      flag('--session <session>', t`only this session's events`),
      wholeNumber('--limit <count>', t`how many of the latest events`).default(200),
    ],
    load: () => import('./logs.ts'),
  },
];
