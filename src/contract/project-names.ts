import type { Project } from './session.ts';

/** Where two Projects have one name, each gets as many of its parent folders as tell it apart: `work/app`, `play/app`. */
export function withDistinctNames(projects: Project[]): Project[] {
  return projects.map((project) => {
    const namesakes = projects.filter((it) => it !== project && it.displayName === project.displayName);
    if (namesakes.length === 0) return project;
    const endOf = ({ workDir }: Project, length: number): string =>
      workDir.split('/').slice(-length).join('/');
    const isShared = (length: number): boolean =>
      namesakes.some((it) => endOf(it, length) === endOf(project, length));
    let length = 2;
    while (length < project.workDir.split('/').length && isShared(length)) length++;
    return { ...project, displayName: endOf(project, length) };
  });
}
