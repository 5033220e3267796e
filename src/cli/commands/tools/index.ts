import { t } from '../../../model/language.ts';
import { type CommandSpec, flag, wholeNumber } from '../../command.ts';

export const TOOL_COMMANDS: CommandSpec[] = [
  {
    usage: 'search <text>',
    rows: 'outlines',
    summary: t`Search all transcripts and archives, tool results included, ignoring case`,
    examples: ['search "connection refused"', 'search 部署 --agent ops', "search --regex 'status=5\\d\\d' --limit 20"],
    options: () => [
      flag('--regex', t`the text is a JavaScript regular expression`),
      wholeNumber('--limit <n>', t`stop after this many matches`),
    ],
    load: () => import('./search.ts'),
  },
  {
    usage: 'usage',
    summary: t`Show tokens, cache hit rate and cost, from the transcripts`,
    examples: ['usage', 'usage --by day --days 30', 'usage --why yesterday', 'usage --by source --json'],
    options: () => [
      flag('--by <what>', t`one row for each`)
        .choices(['session', 'day', 'model', 'agent', 'channel', 'source'])
        .default('session'),
      wholeNumber('--days <n>', t`only today and the days before it`),
      flag('--why [day]', t`what moved a day's cost against the days before (default: the latest)`).conflicts([
        'by',
        'days',
      ]),
    ],
    load: () => import('./usage.ts'),
  },
  {
    usage: 'session export <session>',
    rows: 'one',
    needsFiles: true,
    summary: t`Print a transcript to share, with secrets masked`,
    examples: ['session export alice > alice.md', 'session export main --output main.jsonl'],
    options: () => [
      flag('--format <format>', t`Markdown or entries (default: md, or the file's ending)`).choices(['md', 'jsonl']),
      flag('--no-redact', t`leave secrets in`),
      flag('--output <file>', t`write a new file instead of printing`),
    ],
    load: () => import('./export.ts'),
  },
  {
    usage: 'session fork <session> <dir>',
    rows: 'one',
    needsFiles: true,
    summary: t`Copy a session into a native sandbox, to continue or compact it without risk`,
    examples: ['session fork alice ~/sandbox', 'session fork main ./before-the-bug --turn 9f3a61c2'],
    options: () => [flag('--turn <entry id>', t`copy up to and including this entry`)],
    load: () => import('./fork.ts'),
  },
  {
    usage: 'completion <shell>',
    summary: t`Print the script with which bash or zsh completes commands, flags and session keys`,
    examples: ['completion bash >> ~/.bashrc', 'completion zsh >> ~/.zshrc'],
    load: () => import('./completion.ts'),
  },
  {
    usage: 'complete <line> [tail]',
    summary: t`Print the words that could finish a command line`,
    examples: ['complete "clawscope session history a"'],
    hidden: true,
    load: () => import('./complete.ts'),
  },
];
