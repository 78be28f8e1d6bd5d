export interface LessonRow {
  id: string;
  projectId: string;
}
