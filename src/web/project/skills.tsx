import type { ReactNode } from 'react';
import type { CommandSummary, FileIssue, SkillSummary } from '../../contract/prompt.ts';
import { Fold } from '../session/text/fold.tsx';
import { ReloadConfig } from './config.tsx';
import { type Page, usePageRead } from './page.ts';
import { Card, Group, Line, WholeText } from './parts.tsx';

const readSkills = ({ client, projectId }: Page) => client.catalog.skills({ projectId });
const readCommands = ({ client, projectId }: Page) => client.catalog.commands({ projectId });
const readModules = ({ client, projectId }: Page) => client.hooks.list({ projectId });

export function Skills(): ReactNode {
  const skills = usePageRead(readSkills);
  const commands = usePageRead(readCommands);
  return (
    <>
      <Group
        title="Skills"
        about={
          <>
            Instructions that the model loads when it needs them, each in a file such as{' '}
            <code>.troupe/skills/NAME/SKILL.md</code>.
          </>
        }
        actions={<ReloadConfig />}
        error={skills.error}
        empty={skills.value?.skills.length === 0 && skills.value.issues.length === 0 && 'No skills.'}
      >
        <Issues issues={skills.value?.issues} />
        {skills.value?.skills.map((skill) => (
          <Prompt
            key={skill.name}
            prompt={skill}
            title={skill.name}
            tags={[
              !skill.userInvocable && 'no slash command',
              !skill.modelInvocable && 'hidden from the model',
            ]}
          />
        ))}
      </Group>
      <Group
        title="Commands"
        about={
          <>
            Prompts that you call with a slash, each in a file such as <code>.troupe/commands/NAME.md</code>.
          </>
        }
        error={commands.error}
      >
        <Issues issues={commands.value?.issues} />
        {commands.value?.commands.map((command) => (
          <Prompt key={command.name} prompt={command} title={`/${command.name}`} />
        ))}
      </Group>
      <Modules />
    </>
  );
}

interface PromptProps {
  prompt: SkillSummary | CommandSummary;
  title: string;
  tags?: (string | false)[];
}

function Prompt({ prompt, title, tags = [] }: PromptProps): ReactNode {
  const { argumentHint, source, description, allowedTools, path } = prompt;
  return (
    <Card title={argumentHint ? `${title} ${argumentHint}` : title} tags={[source, ...tags]}>
      <Line text={description} />
      {allowedTools.length > 0 && (
        <Line kind="warning" text={`Allows without asking: ${allowedTools.join(', ')}`} />
      )}
      <Line kind="code" text={path} />
    </Card>
  );
}

function Issues({ issues = [] }: { issues?: FileIssue[] }): ReactNode {
  return issues.map(({ path, message }) => (
    <Card key={`${path} ${message}`} title={path.split('/').slice(-2).join('/')} state="broken">
      <Line kind="fault" text={message} />
      <Line kind="code" text={path} />
    </Card>
  ));
}

function Modules(): ReactNode {
  const { value: modules, error } = usePageRead(readModules);
  return (
    <Group
      title="Extension modules"
      about={
        <>
          Your own code, with hooks and commands, in <code>extensions</code> under Troupe's home or a trusted
          Project's <code>.troupe</code>.
        </>
      }
      error={error}
      empty={modules?.length === 0 && 'No modules.'}
    >
      {modules?.map(({ path, scope, state, hooks, commands, error, lastFault, output }) => (
        <Card key={path} title={path.split('/').at(-1) ?? path} state={state} tags={[scope]}>
          <Line text={[...hooks, ...commands.map((name) => `/${name}`)].join(', ')} />
          <Line kind="fault" text={error && `No tool runs until it is mended or removed. ${error}`} />
          <Line kind="warning" text={lastFault && `Last fault: ${lastFault}`} />
          <Line kind="code" text={path} />
          {output && (
            <Fold className="project-fold" summary="What it printed">
              <WholeText text={output} />
            </Fold>
          )}
        </Card>
      ))}
    </Group>
  );
}
