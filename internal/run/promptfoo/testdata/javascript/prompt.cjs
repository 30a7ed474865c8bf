module.exports = ({ vars }) => `Name the capital of ${vars.country}.`;
