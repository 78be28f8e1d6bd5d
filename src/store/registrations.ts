export interface RegistrationRow {
  id: string;
}
